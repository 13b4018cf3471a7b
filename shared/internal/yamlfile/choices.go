package yamlfile

import "strings"

// Choices is the remedy for a word that is not among those allowed: the nearest, if one is near, and then all.
func Choices[T ~string](word T, allowed []T) string {
	names := make([]string, len(allowed))
	given := strings.ToLower(string(word))
	suggestion, best := "", len(given)/3+2
	for i, name := range allowed {
		names[i] = string(name)
		if len(given) > 2*len(name) {
			continue
		}
		edits := distance(given, strings.ToLower(names[i]))
		if len(given) >= 4 && strings.HasPrefix(names[i], given) {
			edits = min(edits, 2)
		}
		if edits < best {
			suggestion, best = "did you mean "+names[i]+"? ", edits
		}
	}
	return suggestion + "allowed: " + strings.Join(names, ", ")
}

// distance counts the insertions, deletions and substitutions that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
