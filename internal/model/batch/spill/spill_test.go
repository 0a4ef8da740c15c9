package spill

import (
	"math/rand/v2"
	"testing"
)

func TestArrayAgreesWithAMap(t *testing.T) {
	var space Space
	defer space.Close()
	array := space.Array()
	want := map[int64]int64{}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		i := random.Int64N(4*maxPages) * pageWords / 2 * 3
		if got := array.Get(i); got != want[i] {
			t.Fatalf("at %d: %d, want %d", i, got, want[i])
		}
		want[i] = random.Int64()
		array.Set(i, want[i])
	}
	if space.Err != nil || array.file.file == nil {
		t.Fatalf("error %v, file %v", space.Err, array.file.file)
	}
}
