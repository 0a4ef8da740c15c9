package spill

import (
	"math/rand/v2"
	"testing"
)

func TestArrayAgreesWithAMap(t *testing.T) {
	var array Array
	defer array.Close()
	want := map[int]int64{}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		i := random.IntN(4*maxPages) * pageWords / 2 * 3
		if got := array.Get(i); got != want[i] {
			t.Fatalf("at %d: %d, want %d", i, got, want[i])
		}
		want[i] = random.Int64()
		array.Set(i, want[i])
	}
	if array.Err() != nil || array.file.file == nil {
		t.Fatalf("error %v, file %v", array.Err(), array.file.file)
	}
}
