package cli

import (
	"testing"
	"time"
)

func TestRestoreNamesBadInputAndUsesOnlyTheOperatorsRights(t *testing.T) {
	o := newOperator(t, `
duration: 2d
settings: {sweep: {mode: auto, grace: 1h}}
volumes: [{id: $V1, type: gp3, size_gib: 10}]`, 25*time.Hour)
	o.run(2, "restore eni-00000001", "cannot be restored")
	o.run(1, "restore $V2", "no complete backup")
	o.run(1, "restore $V1", "restoring $V1 from snap-", "ec2:CreateVolume")
}
