package emulator

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"time"
)

// history is how long the seeded resources have existed and reported metrics.
const history = 3 * 24 * time.Hour

// gaps is the state behind the calls that moto lacks or answers differently from AWS.
type gaps struct {
	proxy       *proxy
	born        time.Time
	creditModes map[string]string
}

func fillGaps(p *proxy) *gaps {
	g := &gaps{proxy: p, born: time.Now().UTC().Add(-history).Truncate(5 * time.Minute), creditModes: map[string]string{}}
	p.fill("ec2:DescribeInstanceCreditSpecifications", g.describeCredits)
	p.fill("ec2:ModifyInstanceCreditSpecification", g.modifyCredits)
	p.fill("ec2:DescribeInstances", g.describeInstances)
	p.fill("ec2:DescribeVolumes", g.backdated)
	p.fill("cloudwatch:GetMetricData", g.getMetricData)
	p.fill("cloudwatch:ListAlarmMuteRules", canned(http.StatusOK, `{"AlarmMuteRuleSummaries":[]}`))
	// Tests find the execution's input among the recorded calls and hand it to the interpreter.
	p.fill("states:StartExecution", canned(http.StatusOK, `{"executionArn":"`+stack.ARN("states", "execution:"+stack.StateMachine()+":emulator")+`","startDate":0}`))
	p.fill("pricing:GetProducts", canned(http.StatusBadRequest, `{"__type":"AccessDeniedException","Message":"moto has no Price List"}`))
	p.fill("ec2:DescribeReservedInstances", func(c call) (reply, error) { return ec2Reply(c, "<reservedInstancesSet/>") })
	p.fill("rds:DescribeReservedDBInstances", canned(http.StatusOK, "<DescribeReservedDBInstancesResponse><DescribeReservedDBInstancesResult>"+
		"<ReservedDBInstances/></DescribeReservedDBInstancesResult></DescribeReservedDBInstancesResponse>"))
	p.fill("savingsplans:DescribeSavingsPlans", canned(http.StatusOK, `{"savingsPlans":[]}`))
	p.fill("organizations:DescribeOrganization", canned(http.StatusBadRequest, `{"__type":"AWSOrganizationsNotInUseException"}`))
	return g
}

func canned(status int, body string) fillIn {
	return func(call) (reply, error) {
		return reply{status: status, header: http.Header{"Content-Type": {"application/x-amz-json-1.0"}}, body: []byte(body)}, nil
	}
}

func ec2Reply(c call, content string) (reply, error) {
	body := fmt.Appendf(nil, "<%[1]sResponse><requestId>emulator</requestId>%[2]s</%[1]sResponse>", c.form.Get("Action"), content)
	return reply{status: http.StatusOK, body: body}, nil
}

func (g *gaps) describeCredits(c call) (reply, error) {
	items := ""
	for i := 1; c.form.Has(fmt.Sprint("InstanceId.", i)); i++ {
		id := c.form.Get(fmt.Sprint("InstanceId.", i))
		items += "<item><instanceId>" + id + "</instanceId><cpuCredits>" + cmp.Or(g.creditModes[id], "standard") + "</cpuCredits></item>"
	}
	return ec2Reply(c, "<instanceCreditSpecificationSet>"+items+"</instanceCreditSpecificationSet>")
}

func (g *gaps) modifyCredits(c call) (reply, error) {
	id := c.form.Get("InstanceCreditSpecification.1.InstanceId")
	g.creditModes[id] = c.form.Get("InstanceCreditSpecification.1.CpuCredits")
	return ec2Reply(c, "<successfulInstanceCreditSpecificationSet><item><instanceId>"+id+"</instanceId></item></successfulInstanceCreditSpecificationSet>")
}

// describeInstances makes instances look launched from a current image: moto's are paravirtual and lack ENA.
func (g *gaps) describeInstances(c call) (reply, error) {
	answer, err := g.backdated(c)
	answer.body = bytes.ReplaceAll(answer.body, []byte(">paravirtual<"), []byte(">hvm<"))
	answer.body = bytes.ReplaceAll(answer.body, []byte("<instanceType>"), []byte("<enaSupport>true</enaSupport><instanceType>"))
	return answer, err
}

var birthTimes = regexp.MustCompile(`<(launchTime|createTime|attachTime)>[^<]*`)

// backdated makes resources as old as their metrics.
func (g *gaps) backdated(c call) (reply, error) {
	answer, err := g.proxy.forward(c)
	answer.body = birthTimes.ReplaceAll(answer.body, []byte("<$1>"+g.born.Format(time.RFC3339)))
	return answer, err
}

// getMetricData skips the empty days before the history began, because moto scans every point for every period.
func (g *gaps) getMetricData(c call) (reply, error) {
	var request map[string]json.RawMessage
	var span struct{ StartTime, EndTime float64 }
	if err := cmp.Or(json.Unmarshal(c.body, &request), json.Unmarshal(c.body, &span)); err != nil {
		return reply{}, err
	}
	if first := g.born.Truncate(time.Hour).Unix(); span.StartTime < float64(first) && float64(first) < span.EndTime {
		request["StartTime"] = fmt.Append(nil, first)
	}
	var err error
	if c.body, err = json.Marshal(request); err != nil {
		return reply{}, err
	}
	return g.proxy.forward(c)
}
