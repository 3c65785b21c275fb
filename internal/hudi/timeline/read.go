package timeline

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// cacheBytes bounds the files whose decoded content a process keeps.
const cacheBytes = 32 << 20

// A cacheKey names the content of a file. Timeline files never change, but a table can be made
// again in the same place, or damaged.
type cacheKey struct {
	table, name    string
	size, modified int64
	as             reflect.Type
}

var cache struct {
	sync.Mutex
	values map[cacheKey]any
	bytes  int64
}

// cached returns what load returned for the same key, which weighs about so many bytes.
func cached[T any](key cacheKey, load func() (value T, bytes int64, err error)) (T, error) {
	key.as = reflect.TypeFor[T]()
	cache.Lock()
	value, ok := cache.values[key].(T)
	cache.Unlock()
	if ok {
		return value, nil
	}
	value, bytes, err := load()
	if err != nil {
		return value, err
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.bytes += bytes; cache.values == nil || cache.bytes > cacheBytes {
		cache.values, cache.bytes = map[cacheKey]any{}, bytes
	}
	cache.values[key] = value
	return value, nil
}

func (t *Timeline) damaged(name string, err error) error {
	return failure.BadInput.Errorf("the timeline file %s is damaged (%w); restore it from a backup", storage.Display(t.store, name), err)
}

// decodeFile reads a file of the timeline into the JSON fields of a T, which callers must not change.
func decodeFile[T any](ctx context.Context, t *Timeline, instant Instant) (T, error) {
	name := t.Path(instant)
	load := func() (value T, bytes int64, err error) {
		content, err := storage.ReadFile(ctx, t.store, name)
		if err != nil {
			return value, 0, err
		}
		if err := decode(content, &value); err != nil {
			return value, 0, t.damaged(name, err)
		}
		return value, int64(len(content)), nil
	}
	for _, file := range t.Files(instant) {
		if file.Instant == instant {
			return cached(cacheKey{table: t.url, name: name, size: file.Size, modified: file.Modified.UnixNano()}, load)
		}
	}
	value, _, err := load()
	return value, err
}

// decodePlan reads the requested file of an instant in any state.
func decodePlan[T any](ctx context.Context, t *Timeline, instant Instant) (plan T, err error) {
	files := t.Files(instant)
	if len(files) == 0 || files[0].State != Requested {
		return plan, t.damaged(t.Path(instant.In(Requested)), errors.New("it is missing"))
	}
	return decodeFile[T](ctx, t, files[0].Instant)
}
