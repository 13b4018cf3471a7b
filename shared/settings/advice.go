package settings

// adviceReads are what scan reads for its advice, beyond what the functions do.
var adviceReads = []string{"compute-optimizer:GetEC2InstanceRecommendations", "compute-optimizer:GetEBSVolumeRecommendations"}
