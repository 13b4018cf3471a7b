// Package resource holds the facts that burstguard reasons about, and their units.
package resource

import (
	"fmt"
	"strings"
)

// ID names one AWS resource: an EC2 id such as "i-0abc…", or "asg/NAME" for an Auto Scaling group.
type ID string

// Kind is the sort of resource that an ID names.
type Kind string

// The kinds of resource.
const (
	KindUnknown    Kind = ""
	KindInstance   Kind = "instance"
	KindVolume     Kind = "volume"
	KindGroup      Kind = "group"
	KindQuota      Kind = "quota"
	KindSnapshot   Kind = "snapshot"
	KindImage      Kind = "image"
	KindAddress    Kind = "address"
	KindInterface  Kind = "interface"
	KindNATGateway Kind = "nat-gateway"
	KindVPN        Kind = "vpn"
	KindBalancer   Kind = "load-balancer"
)

const groupPrefix = "asg/"

var kindByPrefix = map[string]Kind{
	"i": KindInstance, "vol": KindVolume, "snap": KindSnapshot, "ami": KindImage,
	"eipalloc": KindAddress, "eni": KindInterface, "nat": KindNATGateway, "vpn": KindVPN,
}

func isIDSuffix(text string) bool {
	return len(text) >= 8 && len(text) <= 17 &&
		!strings.ContainsFunc(text, func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'f') })
}

// ParseID checks that text has the shape of a resource id.
func ParseID(text string) (ID, error) {
	id := ID(text)
	_, suffix, _ := strings.Cut(text, "-")
	kind := id.Kind()
	wellFormed := kind == KindGroup || kind == KindQuota || (kind != KindUnknown && isIDSuffix(suffix))
	if standalone, found := kind.Standalone(); found {
		wellFormed = standalone.wellFormed(id)
	}
	if wellFormed {
		return id, nil
	}
	return "", fmt.Errorf("%q is not a resource id: expected one like i-0123456789abcdef0, vol-0123456789abcdef0, "+
		"fs-0123456789abcdef0, asg/NAME or db/NAME", text)
}

// GroupID is the ID of the Auto Scaling group with that name.
func GroupID(name string) ID { return ID(groupPrefix + name) }

// GroupName is the inverse of GroupID.
func (id ID) GroupName() string { return strings.TrimPrefix(string(id), groupPrefix) }

// Kind tells the sort of resource from the id's prefix.
func (id ID) Kind() Kind {
	if len(id) > len(groupPrefix) && strings.HasPrefix(string(id), groupPrefix) {
		return KindGroup
	}
	if strings.HasPrefix(string(id), balancerPrefix) {
		return KindBalancer
	}
	if service, code := id.Quota(); service != "" && code != "" {
		return KindQuota
	}
	for i := range standaloneKinds {
		if strings.HasPrefix(string(id), standaloneKinds[i].Prefix) {
			return standaloneKinds[i].Kind
		}
	}
	prefix, _, found := strings.Cut(string(id), "-")
	if !found {
		return KindUnknown
	}
	return kindByPrefix[prefix]
}

// Tags are a resource's tags. Keys are case-sensitive, as in AWS.
type Tags = map[string]string
