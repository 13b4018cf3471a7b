package connect

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/pricing"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	m.Run()
}

// refusedClients returns clients of a server that refuses every call, and the headers of the calls that reach it.
func refusedClients(t *testing.T, region string) (cloud.Clients, <-chan http.Header) {
	t.Helper()
	headers := make(chan http.Header, maxAttempts)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	cfg, err := Config(t.Context(), Options{Region: region})
	if err != nil {
		t.Fatal(err)
	}
	return Clients(cfg), headers
}

func TestCloudWatchProtocolFollowsTheEnvironment(t *testing.T) {
	for protocol, want := range map[string]string{"": "application/cbor", "json": "application/x-amz-json-1.0"} {
		t.Setenv(settings.EnvCloudWatchProtocol, protocol)
		clients, headers := refusedClients(t, "")
		if _, err := clients.CloudWatch.DescribeAlarms(t.Context(), &cloudwatch.DescribeAlarmsInput{}); len(headers) == 0 {
			t.Fatalf("no call reached the endpoint: %v", err)
		}
		if got := (<-headers).Get("Content-Type"); got != want {
			t.Errorf("protocol %q sent %s, want %s", protocol, got, want)
		}
	}
}

func TestPriceListIsAskedInItsOwnRegions(t *testing.T) {
	input := &pricing.GetProductsInput{ServiceCode: new("AmazonEC2")}
	for region, want := range map[string]string{
		"sa-east-1": "us-east-1", "eu-west-2": "eu-central-1", "ap-northeast-1": "ap-south-1", "cn-north-1": "cn-northwest-1",
	} {
		clients, headers := refusedClients(t, region)
		if _, err := clients.Pricing.GetProducts(t.Context(), input); len(headers) == 0 {
			t.Fatalf("no call reached the endpoint: %v", err)
		}
		if got := (<-headers).Get("Authorization"); !strings.Contains(got, "/"+want+"/pricing/") {
			t.Errorf("from %s the call was signed as %q, want region %s", region, got, want)
		}
	}
	clients, headers := refusedClients(t, "us-gov-west-1")
	if _, err := clients.Pricing.GetProducts(t.Context(), input); err == nil || len(headers) != 0 {
		t.Errorf("GovCloud made %d calls and returned %v, want an error and no call", len(headers), err)
	}
}

func TestConfigNamesWhatIsWrong(t *testing.T) {
	for _, test := range []struct{ variable, value, want string }{
		{"AWS_REGION", "", "no AWS region"},
		{settings.EnvCloudWatchProtocol, "xml", "set it to json"},
		{"AWS_PROFILE", "absent", "absent"},
	} {
		t.Run(test.variable, func(t *testing.T) {
			t.Setenv(test.variable, test.value)
			if _, err := Config(t.Context(), Options{}); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("Config = %v, want %q", err, test.want)
			}
		})
	}
}
