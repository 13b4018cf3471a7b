package emulator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/settings"
)

// fillSelftestGaps answers what moto lacks of a self-test.
func (s *localStack) fillSelftestGaps() {
	p := s.proxy
	// moto takes a second to set each region up.
	p.fill("ec2:DescribeRegions", func(c call) (reply, error) {
		return ec2Reply(c, "<regionInfo><item><regionName>eu-west-1</regionName></item></regionInfo>")
	})
	p.fill("rbin:", canned(http.StatusOK, `{"Rules":[]}`))
	p.fill("servicequotas:GetServiceQuota", canned(http.StatusOK, `{"Quota":{"Value":64,"Adjustable":true}}`))
	p.fill("servicequotas:GetAWSDefaultServiceQuota", canned(http.StatusOK, `{"Quota":{"Value":5}}`))
	p.fill("servicequotas:ListRequestedServiceQuotaChangeHistory", canned(http.StatusOK, `{}`))
	p.fill("servicequotas:ListRequestedServiceQuotaChangeHistoryByQuota", canned(http.StatusOK, `{}`))
	p.fill("servicequotas:RequestServiceQuotaIncrease",
		canned(http.StatusOK, `{"RequestedQuota":{"Id":"emulator","Status":"PENDING","DesiredValue":65}}`))
	p.fill("rds:DescribePendingMaintenanceActions", emptyRDSList)
	p.fill("ec2:DescribeInstanceStatus", p.impairing("t3.small"))
	p.pretendVersions()
	p.pretendThroughputMode()
	p.fill("autoscaling:DescribeInstanceRefreshes", emptyRDSList) // the two services share a protocol
	p.fill("autoscaling:DescribeScalingActivities", s.activities)
	sources := sourceVolumes{}
	p.fill("ec2:CreateImage", func(c call) (reply, error) { return p.createImage(c, sources) })
	p.fill("ec2:DescribeInstances", func(c call) (reply, error) {
		if c.form.Get("Filter.1.Name") == "block-device-mapping.volume-id" {
			const refusal = "<Response><Errors><Error><Code>InvalidParameterValue</Code></Error></Errors></Response>"
			return reply{status: http.StatusBadRequest, body: []byte(refusal)}, nil
		}
		return s.gaps.describeInstances(c)
	})
	// moto gives a launch's volumes a key that was not asked for.
	p.fill("ec2:DescribeVolumes", func(c call) (reply, error) {
		answer, err := s.gaps.backdated(c)
		answer.body = encryption.ReplaceAll(answer.body, nil)
		return answer, err
	})
	for _, action := range []string{"ec2:DescribeSnapshots", "ec2:DescribeImages"} {
		p.fill(action, func(c call) (reply, error) { // moto's clock has skipped nothing
			answer, err := p.forward(c)
			for made, source := range sources {
				answer.body = bytes.ReplaceAll(answer.body, []byte(made), []byte(source))
			}
			answer.body = backupTimes.ReplaceAll(answer.body, []byte("<$1>"+s.now().UTC().Format(time.RFC3339)))
			return answer, err
		})
	}
}

var (
	encryption   = regexp.MustCompile(`<kmsKeyId>[^<]*</kmsKeyId>|<encrypted>[^<]*</encrypted>`)
	backupTimes  = regexp.MustCompile(`<(startTime|creationDate)>[^<]*`)
	imageID      = regexp.MustCompile(`ami-[0-9a-f]+`)
	volumeID     = regexp.MustCompile(`vol-[0-9a-f]+`)
	snapshotID   = regexp.MustCompile(`snap-[0-9a-f]+`)
	reportedMode = regexp.MustCompile(`"ThroughputMode": *"\w+"`)
)

// ask makes another call to moto, as the caller of c.
func (p *proxy) ask(c call, action string, form url.Values) (reply, error) {
	form.Set("Action", action)
	form.Set("Version", c.form.Get("Version"))
	c.body = []byte(form.Encode())
	return p.forward(c)
}

// sourceVolumes maps the volume that moto makes up for an image's snapshot to the instance's own.
type sourceVolumes map[string]string

// createImage tags the image's snapshot afterwards, since moto cannot in the same call.
func (p *proxy) createImage(c call, sources sourceVolumes) (reply, error) {
	const snapshotTags = "TagSpecification.2."
	form, tags := maps.Clone(c.form), url.Values{}
	for name, value := range c.form {
		if tag, found := strings.CutPrefix(name, snapshotTags); found {
			tags[tag] = value
			delete(form, name)
		}
	}
	created, err := p.ask(c, "CreateImage", form)
	if err != nil || created.status != http.StatusOK {
		return created, err
	}
	image, err := p.ask(c, "DescribeImages", url.Values{"ImageId.1": {string(imageID.Find(created.body))}})
	if err != nil {
		return image, err
	}
	id := string(snapshotID.Find(image.body))
	snapshot, snapshotErr := p.ask(c, "DescribeSnapshots", url.Values{"SnapshotId.1": {id}})
	instance, instanceErr := p.ask(c, "DescribeInstances", url.Values{"InstanceId.1": c.form["InstanceId"]})
	sources[string(volumeID.Find(snapshot.body))] = string(volumeID.Find(instance.body))
	tags.Set("ResourceId.1", id)
	_, err = p.ask(c, "CreateTags", tags)
	return created, errors.Join(snapshotErr, instanceErr, err)
}

// activities has every group launch a member, and the one that is meant to fail replace it.
func (s *localStack) activities(c call) (reply, error) {
	const member = "<member><Description>%s EC2 instance: i-0a1b2c3d4e5f60001</Description><Cause>%s</Cause>" +
		"<StatusCode>Successful</StatusCode><StartTime>%s</StartTime></member>"
	at := s.gaps.born.Format(time.RFC3339)
	list := fmt.Sprintf(member, "Launching a new", "", at)
	if strings.HasSuffix(c.form.Get("AutoScalingGroupName"), "failing-member") {
		list = fmt.Sprintf(member, "Terminating", "an EC2 instance status checks failure", at) + list
	}
	const body = "<%[1]sResponse><%[1]sResult><Activities>%s</Activities></%[1]sResult></%[1]sResponse>"
	return reply{status: http.StatusOK, body: fmt.Appendf(nil, body, c.form.Get("Action"), list)}, nil
}

// pretendThroughputMode stands in for UpdateFileSystem, which the proxy knows only as a PUT.
func (p *proxy) pretendThroughputMode() {
	var asked struct{ ThroughputMode string }
	p.fill("elasticfilesystem:", func(c call) (reply, error) {
		if c.method != http.MethodPut {
			return p.forward(c)
		}
		return reply{status: http.StatusAccepted, body: []byte("{}")}, json.Unmarshal(c.body, &asked)
	})
	p.fill("elasticfilesystem:DescribeFileSystems", func(c call) (reply, error) {
		answer, err := p.forward(c)
		if asked.ThroughputMode != "" {
			mode := fmt.Appendf(nil, `"ThroughputMode": %q`, asked.ThroughputMode)
			answer.body = reportedMode.ReplaceAll(answer.body, mode)
		}
		return answer, err
	})
}

// impairing fails the status checks of one type, as the self-test's boot script does.
func (p *proxy) impairing(kind string) fillIn {
	return func(c call) (reply, error) {
		instance, err := p.ask(c, "DescribeInstances", url.Values{"InstanceId.1": c.form["InstanceId.1"]})
		if err != nil {
			return instance, err
		}
		answer, err := p.forward(c)
		if bytes.Contains(instance.body, []byte(">"+kind+"<")) {
			failing := strings.NewReplacer(">ok<", ">impaired<", ">passed<", ">failed<")
			answer.body = []byte(failing.Replace(string(answer.body)))
		}
		return answer, err
	}
}

// pretendVersions keeps the version that the self-test adds and deletes from moto, which cannot delete one.
func (p *proxy) pretendVersions() {
	var second string // the template that has it
	p.fill("ec2:CreateLaunchTemplateVersion", func(c call) (reply, error) {
		if c.caller == functionName(settings.GroupFunction) {
			form := maps.Clone(c.form)
			form.Del("LaunchTemplateData.UserData") // moto cannot launch from a later version that has any
			return p.ask(c, c.form.Get("Action"), form)
		}
		second = c.form.Get("LaunchTemplateId")
		return ec2Reply(c, "")
	})
	p.fill("ec2:DeleteLaunchTemplateVersions", func(c call) (reply, error) {
		second = ""
		return ec2Reply(c, "")
	})
	p.fill("ec2:DescribeLaunchTemplateVersions", func(c call) (reply, error) {
		answer, err := p.forward(c)
		if second != "" && second == c.form.Get("LaunchTemplateId") {
			answer.body = bytes.ReplaceAll(answer.body, []byte("<versionNumber>1<"), []byte("<versionNumber>2<"))
		}
		return answer, err
	})
}
