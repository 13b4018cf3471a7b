package trigger

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/family/quota"
	"github.com/burstguard/burstguard/shared/internal/model/lazy"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Refused is a call that AWS refused for want of quota. Whatever the event does not say is zero.
type Refused struct {
	// Error is EC2's code, without CloudTrail's prefix.
	Error  string              `json:"error"`
	Type   resource.TypeName   `json:"instance_type,omitempty"`
	Count  int                 `json:"count,omitempty"`
	Volume resource.VolumeSpec `json:"volume,omitzero"`
	// Limit is the quota's value at the time.
	Limit float64 `json:"limit,omitempty"`
	// ZeroLimit tells a limit of zero from one that the event does not give.
	ZeroLimit bool `json:"zero_limit,omitempty"`
	// Template is the launch template that the call named, which may hold the type.
	Template resource.TemplateReference `json:"launch_template,omitzero"`
}

// HasLimit reports whether the event gives the quota's value.
func (r Refused) HasLimit() bool { return r.Limit > 0 || r.ZeroLimit }

const (
	vcpuError = "VcpuLimitExceeded"
	spotError = "MaxSpotInstanceCountExceeded"
)

// Spot reports whether the quota is one on Spot Instances.
func (r Refused) Spot() bool { return r.Error == spotError }

// ForVCPUs reports whether the quota is one on running instances.
func (r Refused) ForVCPUs() bool {
	return r.Error == vcpuError || r.Error == "InstanceLimitExceeded" || r.Spot()
}

// Suspects lists the quotas that can cause the error.
func (r Refused) Suspects() []resource.ID {
	switch r.Error {
	case "VolumeLimitExceeded", "MaxIOPSLimitExceeded":
		return quota.CountedBy(quota.Volumes)
	case "SnapshotLimitExceeded":
		return quota.CountedBy(quota.Snapshots)
	case "AddressLimitExceeded":
		return quota.CountedBy(quota.Addresses)
	case "NetworkInterfaceLimitExceeded":
		return quota.CountedBy(quota.Interfaces)
	case "NatGatewayLimitExceeded":
		return quota.CountedBy(quota.NATGateways)
	}
	return slices.DeleteFunc(quota.CountedBy(quota.Instances), func(id resource.ID) bool {
		covered, _ := quota.Find(id)
		return strings.HasSuffix(covered.Class, "/Spot") != r.Spot()
	})
}

var vcpuLimit = lazy.Regexp(`vCPU limit of (\d{1,9})\b`)

func (r *Refused) readLimit(message string) {
	if match := vcpuLimit().FindStringSubmatch(message); match != nil {
		r.Limit, _ = strconv.ParseFloat(match[1], 64) // it is only digits
		r.ZeroLimit = r.Limit == 0
	}
}

func decodeRefusedCall(t Trigger, e event) (Trigger, error) {
	var detail struct {
		ErrorCode, ErrorMessage string
		RequestParameters       json.RawMessage
	}
	if err := e.detail(&detail); err != nil {
		return t, err
	}
	if !slices.Contains(settings.QuotaErrors(), detail.ErrorCode) {
		return t.ignore("the call did not fail for want of quota: its error is %.60q", detail.ErrorCode), nil
	}
	var asked struct {
		InstanceType   resource.TypeName
		LaunchTemplate struct{ LaunchTemplateID, LaunchTemplateName, Version string }
		InstancesSet   struct {
			Items []struct {
				InstanceID string
				MinCount   int
			}
		}
		VolumeType resource.VolumeType
		Size, IOPS json.Number // CloudTrail quotes some numbers
	}
	_ = json.Unmarshal(detail.RequestParameters, &asked) // each call has its own shape, and the error alone is a hint
	size, _ := asked.Size.Int64()
	iops, _ := asked.IOPS.Int64()
	template := asked.LaunchTemplate
	t.Kind = Refusal
	t.Refused = Refused{
		Error: strings.TrimPrefix(detail.ErrorCode, "Client."),
		Type:  asked.InstanceType,
		Volume: resource.VolumeSpec{
			Type: asked.VolumeType, Size: resource.GiB(max(size, 0)), IOPS: resource.IOPS(max(iops, 0)),
		},
		Template: resource.TemplateReference{
			ID: template.LaunchTemplateID, Name: template.LaunchTemplateName, Version: template.Version,
		},
	}
	t.Refused.readLimit(detail.ErrorMessage)
	for _, item := range asked.InstancesSet.Items {
		t.Refused.Count += max(item.MinCount, 0)
		t.addResource(item.InstanceID, resource.KindInstance)
	}
	return t, nil
}

// launchErrors give the code for EC2's message, which is all that Auto Scaling passes on.
var launchErrors = []struct {
	message func() *regexp.Regexp
	code    string
}{
	{lazy.Regexp(`(?i)max ?spot ?instance ?count ?exceeded`), spotError},
	{lazy.Regexp(`(?i)vCPU ?limit|InstanceLimitExceeded|instance limit|quota allows for`), vcpuError},
	{
		lazy.Regexp(`(?i)VolumeLimitExceeded|MaxIOPSLimitExceeded|exceeded your maximum \w+ storage limit`),
		"VolumeLimitExceeded",
	},
}

func decodeFailedLaunch(t Trigger, e event) (Trigger, error) {
	var detail struct{ AutoScalingGroupName, StatusMessage string }
	if err := e.detail(&detail); err != nil {
		return t, err
	}
	for _, known := range launchErrors {
		if !known.message().MatchString(detail.StatusMessage) {
			continue
		}
		t.addResource(string(resource.GroupID(detail.AutoScalingGroupName)), resource.KindGroup)
		if len(t.Resources) == 0 {
			return t, errors.New("detail.AutoScalingGroupName is missing")
		}
		t.Kind = Refusal
		t.Refused = Refused{Error: known.code}
		t.Refused.readLimit(detail.StatusMessage)
		return t, nil
	}
	return t.ignore("the launch did not fail for want of quota: %.200q", detail.StatusMessage), nil
}

// addUsage adds the quota behind a usage metric, since an alarm's event has no quota code.
func (t *Trigger) addUsage(m metric) {
	has := func(name, value string) bool { return slices.Contains(m.Dimensions, dimension{name, value}) }
	if m.Namespace != settings.UsageNamespace || !has("Service", "EC2") || !has("Resource", "vCPU") {
		return
	}
	for _, d := range m.Dimensions {
		if covered, ok := quota.OfClass(d.Value); ok && d.Name == "Class" {
			t.addResource(string(covered.ID), resource.KindQuota)
		}
	}
}
