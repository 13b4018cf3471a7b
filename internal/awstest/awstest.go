// Package awstest keeps tests away from any real AWS account.
package awstest

import (
	"os"
	"strings"
)

// Isolate drops the contributor's AWS configuration from the process and points every client at a closed loopback
// port. Call it from TestMain.
func Isolate() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			must(os.Unsetenv(name))
		}
	}
	for _, entry := range Environment() {
		name, value, _ := strings.Cut(entry, "=")
		must(os.Setenv(name, value))
	}
}

// Environment is what Isolate sets, as NAME=value, for child processes that start from an empty environment.
func Environment() []string {
	return []string{
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=testing",
		"AWS_SECRET_ACCESS_KEY=testing",
		"AWS_REGION=us-east-1",
		"AWS_ENDPOINT_URL=http://127.0.0.1:9",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"CDK_DISABLE_CLI_TELEMETRY=true",
		"CDK_DISABLE_VERSION_CHECK=true",
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
