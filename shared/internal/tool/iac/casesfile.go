package iac

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/input/textfile"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	maxCasesMiB    = 256
	howToListCases = "make the file with `burstguard cases --json` or `burstguard simulate FILE --json`"
)

// CasesFile is what the JSON of `cases`, `show` or `simulate` says.
type CasesFile struct {
	// All are its cases, and InPlace those that it does not show to have been put back since.
	All, InPlace []*casefile.Case
}

// listedCase is a case in full, or in brief as `simulate` prints it.
type listedCase struct {
	casefile.Case
	Before resource.Config `json:"before"`
	After  resource.Config `json:"after"`
	// InPlace is nil in the output of `show`, and of earlier versions.
	InPlace *bool `json:"in_place"`
}

// listing is a case, or an object that holds cases. A simulation's also has the account at its end.
type listing struct {
	listedCase
	Cases       []listedCase `json:"cases"`
	Stacks      []listing    `json:"stacks"`
	Instances   []endState   `json:"instances"`
	Volumes     []endState   `json:"volumes"`
	Databases   []endState   `json:"databases"`
	FileSystems []endState   `json:"file_systems"`
}

// endState is a resource at the end of a simulation.
type endState struct {
	ID          resource.ID             `json:"id"`
	Type        string                  `json:"type"`
	CreditMode  resource.CreditMode     `json:"credit_mode"`
	IOPS        resource.IOPS           `json:"iops"`
	Throughput  resource.MiBps          `json:"throughput_mibps"`
	Size        resource.GiB            `json:"size_gib"`
	Class       resource.DatabaseClass  `json:"class"`
	StorageType resource.VolumeType     `json:"storage_type"`
	Mode        resource.ThroughputMode `json:"throughput_mode"`
	Tags        resource.Tags           `json:"tags"`
	Group       string                  `json:"group"`
	AttachedTo  resource.ID             `json:"attached_to"`
	Device      string                  `json:"device"`
}

// ReadFixes returns the fixes that the JSON of `cases`, `show` or `simulate` shows to be in place.
func ReadFixes(file string) ([]Fix, error) {
	cases, err := ReadCases(file)
	return FixesFrom(cases.InPlace), err
}

// ReadCases reads the JSON of `cases`, `show` or `simulate`.
func ReadCases(file string) (CasesFile, error) {
	data, err := textfile.Read(file, maxCasesMiB)
	if err != nil {
		return CasesFile{}, fmt.Errorf("%w; %s", err, howToListCases)
	}
	var listed listing
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		err = json.Unmarshal(data, &listed)
	} else {
		err = json.Unmarshal(data, &listed.Cases)
	}
	var found CasesFile
	if err == nil {
		err = found.add(listed)
	}
	if err != nil {
		return CasesFile{}, &textfile.Error{File: file, Err: fmt.Errorf("not a list of cases: %w; %s",
			err, howToListCases)}
	}
	return found, nil
}

func (f *CasesFile) add(l listing) error {
	for _, stack := range l.Stacks {
		if err := f.add(stack); err != nil {
			return err
		}
	}
	if l.Cases == nil && l.Stacks == nil {
		l.Cases = []listedCase{l.listedCase}
	}
	ends := map[resource.ID]endState{}
	for _, end := range slices.Concat(l.Instances, l.Volumes, l.FileSystems) {
		ends[end.ID] = end
	}
	for _, end := range l.Databases {
		ends[resource.DatabaseID(end.ID.DatabaseName())] = end
	}
	var cases, current []*casefile.Case
	for i, listed := range l.Cases {
		if listed.Resource == "" || listed.State == "" {
			return errors.New("an entry has no resource or no state")
		}
		c := listed.inFull(ends)
		cases = append(cases, c)
		if listed.InPlace == nil || *listed.InPlace || slices.ContainsFunc(l.Cases[i+1:], listed.isBuiltOnBy) {
			current = append(current, c)
		}
	}
	f.All = append(f.All, cases...)
	putBack := map[resource.ID]bool{}
	for _, fix := range FixesFrom(current) {
		end, listed := ends[fix.Resource]
		putBack[fix.Resource] = listed && !end.shows(fix.After)
	}
	for _, c := range current {
		if !putBack[c.Resource] {
			f.InPlace = append(f.InPlace, c)
		}
	}
	return nil
}

// isBuiltOnBy reports whether a later change of the same thing is in place, and so may carry this one on.
func (l listedCase) isBuiltOnBy(later listedCase) bool {
	var noSize resource.GroupSize
	return later.InPlace != nil && *later.InPlace && later.Resource == l.Resource &&
		later.After.Device == l.After.Device && (later.After.Size == noSize) == (l.After.Size == noSize)
}

// inFull fills in what a brief case leaves to its state and to the account.
func (l listedCase) inFull(ends map[resource.ID]endState) *casefile.Case {
	c := l.Case
	if c.Plan.After.Config == (resource.Config{}) {
		c.Plan.Before.Config, c.Plan.After.Config = l.Before, l.After
	}
	end, listed := ends[c.Resource]
	made := slices.Contains([]casefile.State{casefile.Verifying, casefile.Resolved, casefile.Ineffective}, c.State)
	// A change whose load never came back to test it expires, and stays.
	stayed := c.State == casefile.Expired && listed && end.shows(c.Plan.After.Config)
	if l.InPlace != nil {
		stayed = *l.InPlace
	}
	if c.Progress.LandedAt.IsZero() && len(c.History) == 0 && (made || stayed) {
		c.Progress.LandedAt = time.Unix(0, 0) // the order of the list stands in for the time
	}
	if c.Tags == nil {
		c.Tags = end.Tags
	}
	if end.Group != "" && c.Tags[resource.GroupTag] == "" {
		c.Tags = resource.Tags{resource.GroupTag: end.Group}
	}
	c.Subject, c.Device = cmp.Or(c.Subject, end.AttachedTo), cmp.Or(c.Device, end.Device)
	if c.SubjectTags == nil && c.Subject != c.Resource {
		c.SubjectTags = casefile.StackTags(ends[c.Subject].Tags)
	}
	return &c
}

// shows reports whether nothing that is known of the resource contradicts the configuration.
func (e endState) shows(c resource.Config) bool {
	storage := cmp.Or(c.Volume, c.Database.Storage)
	return agree(e.Type, cmp.Or(string(c.Type), string(c.Volume.Type))) && agree(e.CreditMode, c.CreditMode) &&
		agree(e.IOPS, storage.IOPS) && agree(e.Throughput, storage.Throughput) && agree(e.Size, c.Volume.Size) &&
		agree(e.Class, c.Database.Class) && agree(e.StorageType, storage.Type) && agree(e.Mode, c.FileSystem.Mode)
}

func agree[T comparable](a, b T) bool {
	var unset T
	return a == b || a == unset || b == unset
}
