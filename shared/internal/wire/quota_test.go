package wire

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/connect"
	"github.com/burstguard/burstguard/shared/settings"
)

// moto's Service Quotas takes no requests, so the proxy answers for it.
func TestARefusedLaunchFilesOneQuotaRequest(t *testing.T) {
	const request = "servicequotas:RequestServiceQuotaIncrease"
	a := newAccount(t)
	a.launch(types.InstanceTypeM5Large, "")
	a.proxy.fill("servicequotas:GetServiceQuota", canned(http.StatusOK, `{"Quota":{"Value":5,"Adjustable":true}}`))
	a.proxy.fill("servicequotas:ListRequestedServiceQuotaChangeHistory", canned(http.StatusOK, `{"RequestedQuotas":[]}`))
	a.proxy.fill("servicequotas:ListRequestedServiceQuotaChangeHistoryByQuota", canned(http.StatusOK, `{"RequestedQuotas":[]}`))
	a.proxy.fill(request, canned(http.StatusOK, `{"RequestedQuota":{"Id":"wire","Status":"PENDING","DesiredValue":10}}`))

	refused := []byte(`{"source": "aws.ec2", "detail-type": "AWS API Call via CloudTrail",
		"detail": {"errorCode": "Client.VcpuLimitExceeded", "requestParameters": {"instanceType": "m5.xlarge"}}}`)
	a.deliver(refused)
	a.runCase()
	a.deliver(refused)

	filed := a.proxy.recorded(func(c call) bool { return c.action == request })
	if len(filed) != 1 || filed[0].caller != functionName(settings.QuotaFunction) || len(a.cases()) != 1 {
		t.Fatalf("filed %+v, want one request by the quota function; the ledger has %v", filed, a.cases())
	}
	var asked struct {
		ServiceCode, QuotaCode string
		DesiredValue           float64
	}
	if check(t, json.Unmarshal(filed[0].body, &asked)); asked.ServiceCode != "ec2" || asked.QuotaCode != "L-1216C47A" || asked.DesiredValue != 10 {
		t.Errorf("asked for %+v, want 10 Standard vCPUs", asked)
	}
}

func TestTheCensusCountsWhatTheSimulatorLacks(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	subnets, err := a.ec2.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{})
	check(t, err)
	first, second := subnets.Subnets[0].SubnetId, subnets.Subnets[1].SubnetId
	_, err = a.ec2.CreateNetworkInterface(ctx, &ec2.CreateNetworkInterfaceInput{SubnetId: first})
	check(t, err)
	clients := connect.Clients(a.config)
	if got, err := clients.CountInterfaces(ctx); err != nil || got != (cloud.Tally{All: 1, Loose: 1}) {
		t.Errorf("counted %+v interfaces (%v), want one that is detached", got, err)
	}
	for _, subnet := range []*string{first, first, second} {
		_, err := a.ec2.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{SubnetId: subnet, ConnectivityType: types.ConnectivityTypePrivate})
		check(t, err)
	}
	if got, err := clients.CountNATGateways(ctx); err != nil || got.All != 2 {
		t.Errorf("counted %+v NAT gateways (%v), want the 2 of the fuller zone", got, err)
	}
	_, err = elasticloadbalancingv2.NewFromConfig(a.config).CreateLoadBalancer(ctx,
		&elasticloadbalancingv2.CreateLoadBalancerInput{Name: new("web"), Type: "network", Subnets: []string{*first, *second}})
	check(t, err)
	if application, network, err := clients.CountBalancers(ctx); err != nil || application != 0 || network != 1 {
		t.Errorf("counted %d and %d load balancers (%v), want one Network Load Balancer", application, network, err)
	}
}
