package passage

// Similarity is the share of their words that two short texts have in common,
// from 0 to 1. Case, order, punctuation, endings and filler words do not count.
// It knows nothing of meaning: "use tabs" and "never use tabs" are close.
func Similarity(a, b string) float64 {
	const wordLimit = 1000
	words := map[string]int{}
	total, shared := 0, 0
	for _, text := range []string{a, b} {
		for _, t := range termsOf(text, wordLimit) {
			words[t.stem]++
			total++
			if words[t.stem] == 2 {
				shared += 2
			}
		}
	}
	return float64(shared) / float64(max(total, 1))
}
