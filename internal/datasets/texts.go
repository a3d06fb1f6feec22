package datasets

import (
	"math"
	"math/rand/v2"
	"strings"
)

// Text draws so many made-up words. Half come from the 300 of the topic, and half
// from 50,000 that all topics share. Both follow Zipf's law.
func Text(r *rand.Rand, topic, words int) string {
	const own, shared = 300, 50_000
	text := make([]string, words)
	for i := range text {
		if i%2 == 0 {
			text[i] = Word(topic, int(math.Pow(own, r.Float64())))
		} else {
			text[i] = Word(-1, int(math.Pow(shared, r.Float64())))
		}
	}
	return strings.Join(text, " ")
}

// Word spells a topic's word of some rank, from 1 for the commonest.
func Word(topic, rank int) string {
	const consonants, vowels = "bcdfghjklmnprstvwz", "aeiou"
	r := rand.New(rand.NewPCG(uint64(topic), uint64(rank)))
	var word []byte
	for range 3 + r.IntN(2) {
		word = append(word, consonants[r.IntN(len(consonants))], vowels[r.IntN(len(vowels))])
	}
	return string(word)
}
