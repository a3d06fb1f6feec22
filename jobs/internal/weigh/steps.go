package weigh

import "github.com/fiedlerdb/fiedler/internal/ablation"

// The rules that the quality benchmark can switch off.
var (
	fewValues     = ablation.New("weigh: a number of few values is judged as a category")
	twoRuns       = ablation.New("weigh: two runs of values count in full")
	fineGrid      = ablation.New("weigh: many ratings count as measurements")
	gathering     = ablation.New("weigh: indicators are one category")
	doubting      = ablation.New("weigh: dates, sets and amounts that are often 0 must follow the groups")
	retelling     = ablation.New("weigh: a date that a category retells must follow them too")
	latentClasses = ablation.New("weigh: related categories define classes")
	corroborating = ablation.New("weigh: one fact told thrice defines none")
	onlyStructure = ablation.New("weigh: the only structure counts in full")
	strongly      = ablation.New("weigh: a category that explains shapeless numbers counts in full")
	following     = ablation.New("weigh: a category that follows gets a short step")
	blurring      = ablation.New("weigh: rounded numbers are spread over their step")
)
