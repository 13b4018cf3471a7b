// Generate writes the instance type tables from DescribeInstanceTypes. The common types have a fallback price.
// It uses the standard AWS configuration, so AWS_ENDPOINT_URL can point it at moto, which serves AWS's values.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 2 {
		return errors.New("usage: generate COMMON.json OTHERS.json")
	}
	cfg, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return err
	}
	types, err := ec2api.New(connect.Source{Config: cfg}).InstanceTypes(ctx)
	if err != nil {
		return err
	}
	prices := catalog.FallbackPrices()
	var common, others [][]byte
	for _, t := range types {
		line, err := json.Marshal(t)
		if err != nil {
			return err
		}
		if _, priced := prices.Hourly(t.Name); priced {
			common = append(common, line)
		} else {
			others = append(others, line)
		}
	}
	return errors.Join(write(args[0], common), write(args[1], others))
}

func write(path string, lines [][]byte) error {
	return os.WriteFile(path, fmt.Appendf(nil, "[\n%s\n]\n", bytes.Join(lines, []byte(",\n"))), 0o600)
}
