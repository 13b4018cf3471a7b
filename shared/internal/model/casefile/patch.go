package casefile

// ManagedByTerraform is a plan's ManagedBy for Terraform. Any other names a CloudFormation stack.
const ManagedByTerraform = "Terraform"

// PatchCommand writes a case's change into the code that manages its resource. Needs says what must be there first.
func PatchCommand(id ID, managedBy string) (command, needs string) {
	command = "burstguard patch " + string(id) + " --dir ."
	if managedBy == ManagedByTerraform {
		return command + " --state state.json",
			"Run it in the root module, with the output of terraform show -json in state.json. --write applies it."
	}
	return command, "Run it in the folder of the stack's template. --write applies it."
}

// Patchable reports whether the case has made a lasting change that the resource's code should get too.
func (c *Case) Patchable() bool {
	lasting := !c.Progress.LandedAt.IsZero() && !c.WentBack() && c.Event == nil && !c.Reverses()
	return lasting && c.Plan.ManagedBy != "" && len(c.Plan.Edits) > 0
}
