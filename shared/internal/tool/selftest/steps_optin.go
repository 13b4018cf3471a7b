package selftest

import (
	"strings"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	efsfamily "github.com/burstguard/burstguard/shared/internal/family/efs"
	"github.com/burstguard/burstguard/shared/internal/family/efs/efsapi"
	rdsfamily "github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/family/rds/rdsapi"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func changeDatabase(t *task) error {
	id, err := t.createDatabase()
	if err != nil {
		return err
	}
	var d rdsfamily.Database
	awaitDatabase := func(what string, reached func() bool) error {
		return t.await(what, func() (_ bool, err error) {
			d, _, err = t.databases.Database(t.ctx, id)
			return reached(), err
		})
	}
	if err := awaitDatabase("the database", func() bool { return d.State == "available" }); err != nil {
		return err
	}
	if err := t.order(id, `{"storage_type": "gp3"}`); err != nil {
		return err
	}
	err = awaitDatabase("RDS to report gp3", func() bool { return d.Spec.Storage.Type == resource.GP3 })
	if err != nil {
		return err
	}
	_, err = t.databases.SetStorage(t.ctx, d, resource.VolumeSpec{Type: resource.GP2, Size: databaseGiB})
	switch {
	case err == nil:
		t.settle(databaseRefusal, NotSettled, "RDS took a second change at once, so there was no refusal to read")
	case rdsapi.TooSoon(err), awserr.Classify(err) == awserr.Rejected:
		t.judge(databaseRefusal, rdsapi.TooSoon(err), "a second change was refused with %s", awserr.Cause(err))
	default:
		t.settle(databaseRefusal, NotSettled, "a second change failed for another reason: %s", awserr.Cause(err))
	}
	return nil
}

// changeFileSystem starts from elastic throughput, since the stack cannot price a move to it without traffic.
func changeFileSystem(t *task) error {
	id, err := t.createFileSystem()
	if err != nil {
		return err
	}
	awaitMode := func(mode resource.ThroughputMode) error {
		return t.await("the file system to be in "+string(mode)+" mode", func() (bool, error) {
			f, _, err := t.fileSystems.FileSystem(t.ctx, id)
			return f.State == efsfamily.Available && f.Spec.Mode == mode, err
		})
	}
	if err := awaitMode(resource.Elastic); err != nil {
		return err
	}
	if err := t.order(id, `"bursting"`); err != nil {
		return err
	}
	if err := awaitMode(resource.Bursting); err != nil {
		return err
	}
	for _, mode := range []resource.ThroughputMode{resource.Elastic, resource.Bursting} {
		_, err := t.fileSystems.Update(t.ctx, id, resource.FileSystemSpec{Mode: mode})
		if efsapi.Locked(err) {
			t.settle(efsLock, Failed, "a change back to %s was refused with %s", mode, awserr.Cause(err))
			return nil
		}
		if err != nil {
			return err
		}
		if err := awaitMode(mode); err != nil {
			return err
		}
	}
	t.settle(efsLock, Held, "EFS went to bursting, to elastic and to bursting again, with no wait")
	return nil
}

// concurrencyQuota is Lambda's, which a new account often has below its default.
var concurrencyQuota = resource.QuotaID("lambda", "L-B99A9384")

func requestQuota(t *task) error {
	if err := t.requestDefault(concurrencyQuota); err != nil {
		t.settle(quotaDefault, NotSettled, "%s", awserr.Failed(err))
	}
	quota, err := t.quotas.Quota(t.ctx, vcpuQuota)
	if err != nil {
		return err
	}
	service, code := vcpuQuota.Quota()
	opened, err := t.open(trigger.DetailRequestQuota, detail{Service: service, Code: code, Value: quota.Value + 1})
	if err != nil {
		return err
	}
	// AWS may take days to answer, so the step ends once the request is in.
	filed := func(c *casefile.Case) bool { return c.Progress.Token != "" }
	c, err := t.follow(opened, "the stack to file the request", filed)
	if err == nil && !filed(c) {
		return unexpected(c)
	}
	return err
}

// requestDefault asks for exactly AWS's default, if the account has less.
func (t *task) requestDefault(id resource.ID) error {
	quota, err := t.quotas.Quota(t.ctx, id)
	if err != nil {
		return err
	}
	usual, err := t.quotas.DefaultQuota(t.ctx, id)
	if err != nil {
		return err
	}
	if quota.Value >= usual {
		t.settle(quotaDefault, NotSettled, "needs an account whose Lambda concurrency is below the default")
		return nil
	}
	_, _, err = t.quotas.RequestQuota(t.ctx, id, usual)
	switch {
	case err == nil:
		t.settle(quotaDefault, Failed, "a request for the default was taken")
	case awserr.HasCode(err, "IllegalArgumentException") && strings.Contains(strings.ToLower(err.Error()), "default"):
		t.settle(quotaDefault, Held, "a request for the default was refused with %s", awserr.Cause(err))
	default:
		return err
	}
	return nil
}
