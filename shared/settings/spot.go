package settings

// Spot answers interruption warnings and rebalance notices. It is off unless present.
type Spot struct {
	// CheckpointDocument is an SSM document, by name or ARN, that is run on the instance.
	CheckpointDocument string `yaml:"checkpoint_document,omitempty"`
}

// The detail types of EC2's Spot notices.
const (
	DetailSpotWarning   = "EC2 Spot Instance Interruption Warning"
	DetailSpotRebalance = "EC2 Instance Rebalance Recommendation"
)

// Checkpoint is the document to run on an instance that is about to be lost, if there is one.
func (s *Spot) Checkpoint() string {
	if s == nil {
		return ""
	}
	return s.CheckpointDocument
}

func (s *Spot) check(c *checker) { c.document("spot.checkpoint_document", s.Checkpoint()) }

var spotReads = []string{"autoscaling:DescribeAutoScalingGroups", "ssm:ListCommands"}

func (s *Settings) spotRights(stack Stack) []Statement {
	if !s.Names(Evacuate) {
		return nil
	}
	rights := []Statement{s.putBack()}
	if s.Enables(Evacuate) {
		replace := allow("Replace", anyGroup(stack),
			"autoscaling:DetachInstances", "autoscaling:TerminateInstanceInAutoScalingGroup")
		rights = append(rights, s.drain(), replace.when(enrolled()))
		rights = append(rights, runDocuments(stack, "Checkpoint", s.Spot.Checkpoint())...)
	}
	return optedIn(rights)
}
