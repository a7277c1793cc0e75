package cache_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"cudalens/shared/cache"
	"cudalens/toolchain/tooltest"
)

func TestDamageIsAMiss(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	key := cache.KeyOf("test", []byte("input"))
	for _, damage := range []func(string) string{
		func(string) string { return "" },
		func(stored string) string { return stored[:len(stored)-1] },
		func(stored string) string { return stored[:len(stored)-1] + "!" },
	} {
		cache.Put(key, []byte("value"))
		if value, ok := cache.Get(key); !ok || string(value) != "value" {
			t.Fatalf("got %q, %v", value, ok)
		}
		entries, _ := filepath.Glob(filepath.Join(cache.Dir(), "entries/*/*"))
		tooltest.Write(t, entries[0], damage(tooltest.Read(t, entries[0])))
		if value, ok := cache.Get(key); ok {
			t.Errorf("a damaged entry gave %q", value)
		}
	}
}

func TestUnwritableCacheIsAMiss(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", os.DevNull)
	key := cache.KeyOf("test")
	cache.Put(key, []byte("value"))
	if _, ok := cache.Get(key); ok {
		t.Error("got a hit")
	}
}

func TestWritersNeverShowHalfAnEntry(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	key, value := cache.KeyOf("test"), make([]byte, 100_000)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 20 {
				cache.Put(key, value)
				if got, _ := cache.Get(key); len(got) != len(value) {
					t.Errorf("read %d bytes", len(got))
				}
			}
		})
	}
	writers.Wait()
}

func TestTrimKeepsWhatFits(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for i := range byte(10) {
		cache.Put(cache.KeyOf("test", []byte{i}), make([]byte, 1000))
	}
	cache.Trim(3500)
	if entries, _ := filepath.Glob(filepath.Join(cache.Dir(), "entries/*/*")); len(entries) != 3 {
		t.Errorf("%d entries are left, want 3", len(entries))
	}
}
