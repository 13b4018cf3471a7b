package resource

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// KindDatabase is an RDS DB instance.
const KindDatabase Kind = "database"

// RDSNamespace holds the metrics of databases.
const RDSNamespace = "AWS/RDS"

var databases = StandaloneKind{
	Kind: KindDatabase, Noun: "a database", Prefix: "db/", Namespace: RDSNamespace, Dimension: "DBInstanceIdentifier",
	Spec:        func(c StandaloneConfig) (fmt.Stringer, bool) { return c.Database, c.Database != DatabaseSpec{} },
	ParseTarget: parseDatabaseTarget,
}

// DatabaseID is the ID of the DB instance with that identifier, which RDS keeps in lower case.
func DatabaseID(identifier string) ID { return databases.ID(strings.ToLower(identifier)) }

// DatabaseName is the inverse of DatabaseID.
func (id ID) DatabaseName() string { return databases.Name(id) }

// DatabaseClass is a DB instance class, such as db.m6i.large.
type DatabaseClass string

// InstanceType is the EC2 type that the class is named after.
func (c DatabaseClass) InstanceType() TypeName { return TypeName(strings.TrimPrefix(string(c), "db.")) }

// DatabaseSpec is all that burstguard changes of a database. Storage has IOPS and Throughput wherever RDS reports
// them, which for gp3 is also at a size where they are fixed. A target that a person names may leave fields out.
type DatabaseSpec struct {
	Class   DatabaseClass `json:"class,omitempty"`
	Storage VolumeSpec    `json:"storage,omitzero"`
}

// Config is the specification as a configuration.
func (s DatabaseSpec) Config() Config { return Config{StandaloneConfig: StandaloneConfig{Database: s}} }

func (s DatabaseSpec) String() string {
	switch {
	case s.Storage == VolumeSpec{}:
		return string(s.Class)
	case s.Class == "":
		return s.Storage.String()
	}
	return fmt.Sprintf("%s with %s", s.Class, s.Storage)
}

// classShape is compiled on first use, to keep it out of every cold start.
var classShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^db(\.[a-z0-9-]{1,20}){2,4}$`) })

// parseDatabaseTarget takes a class, or an object with a class or with what is to change of the storage.
func parseDatabaseTarget(data []byte) (StandaloneConfig, error) {
	var asked struct {
		Class      DatabaseClass `json:"class"`
		Type       VolumeType    `json:"storage_type"`
		Size       GiB           `json:"size_gib"`
		IOPS       IOPS          `json:"iops"`
		Throughput MiBps         `json:"throughput_mibps"`
	}
	if json.Unmarshal(data, &asked.Class) != nil {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&asked); err != nil {
			return StandaloneConfig{}, fmt.Errorf(
				`expected a class such as "db.m6i.large", or an object such as {"storage_type": "gp3"}: %w`, err)
		}
	}
	spec := DatabaseSpec{
		Class:   DatabaseClass(strings.ToLower(strings.TrimSpace(string(asked.Class)))),
		Storage: VolumeSpec{Type: asked.Type, Size: asked.Size, IOPS: asked.IOPS, Throughput: asked.Throughput},
	}
	return StandaloneConfig{Database: spec}, spec.validateTarget()
}

func (s DatabaseSpec) validateTarget() error {
	switch storage := s.Storage; {
	case s == DatabaseSpec{}:
		return errors.New("name a class, or any of storage_type, size_gib, iops and throughput_mibps")
	case s.Class != "" && storage != VolumeSpec{}:
		return errors.New("the class and the storage are changed by different actions; name one of them")
	case s.Class != "" && !classShape().MatchString(string(s.Class)):
		return fmt.Errorf("%.60q is not a DB instance class; expected one like db.m6i.large", s.Class)
	case !slices.Contains([]VolumeType{"", GP2, GP3, IO1, IO2}, storage.Type):
		return fmt.Errorf("%.60q is not a storage type to change to; use gp2, gp3, io1 or io2", storage.Type)
	case storage.Size < 0 || storage.IOPS < 0 || storage.Throughput < 0:
		return errors.New("size_gib, iops and throughput_mibps cannot be negative")
	}
	return nil
}

// The least IOPS and throughput of gp3 that RDS stripes over four volumes.
const (
	stripedGP3IOPS       IOPS  = 12_000
	stripedGP3Throughput MiBps = 500
)

// Keeps reports whether a resource is still set up as it was. A database's storage may have grown since, as
// autoscaling grows it, and gp3 may have gained what the new size includes.
func (c Config) Keeps(was Config) bool {
	is, earlier := c.Database.Storage, &was.Database.Storage
	if is.Size <= earlier.Size {
		return c == was
	}
	earlier.Size = is.Size
	if is.Type == GP3 && is.IOPS == stripedGP3IOPS {
		earlier.IOPS = max(earlier.IOPS, is.IOPS)
	}
	if is.Type == GP3 && is.Throughput == stripedGP3Throughput {
		earlier.Throughput = max(earlier.Throughput, is.Throughput)
	}
	return c == was
}
