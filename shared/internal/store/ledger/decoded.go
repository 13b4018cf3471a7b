package ledger

import (
	"bytes"
	"hash/maphash"
	"reflect"
	"sync/atomic"
)

// lastDecoded holds recently decoded records by the hash of their body. One that waits is read again and again, and
// copying it is several times faster than decoding it.
var (
	lastDecoded [1024]atomic.Pointer[decoded]
	bodySeed    = maphash.MakeSeed()
)

type decoded struct {
	key  Key
	body []byte
	// value is nil until the body has been met twice, since most are read only once.
	value any
}

// decodeOften is decodeJSON for a blank record of a kind that is often read. The result shares nothing with any other.
func decodeOften[T any](item Item, into *T) error {
	slot := &lastDecoded[maphash.Bytes(bodySeed, item.Body)%uint64(len(lastDecoded))]
	known := slot.Load()
	metBefore := known != nil && known.key == item.Key && bytes.Equal(known.body, item.Body)
	if metBefore {
		if value, kept := known.value.(*T); kept {
			deepCopy(into, value)
			return nil
		}
	}
	if err := decodeJSON(item, into); err != nil {
		return err
	}
	entry := &decoded{key: item.Key, body: item.Body}
	if metBefore {
		value := new(T)
		deepCopy(value, into)
		entry.value = value
	}
	slot.Store(entry)
	return nil
}

func deepCopy[T any](into, from *T) {
	*into = *from
	unshare(reflect.ValueOf(into).Elem())
}

// unshare replaces all that a value points to with copies. It passes over unexported fields, which decoding leaves
// empty but for those of a time.Time.
func unshare(v reflect.Value) {
	if !v.CanSet() {
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case kind == reflect.Pointer && !v.IsNil():
		v.Set(copyOf(v.Elem()).Addr())
	case kind == reflect.Interface && !v.IsNil():
		v.Set(copyOf(v.Elem()))
	case kind == reflect.Slice && !v.IsNil():
		own := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range reflect.Copy(own, v) {
			unshare(own.Index(i))
		}
		v.Set(own)
	case kind == reflect.Map && !v.IsNil():
		own := reflect.MakeMapWithSize(v.Type(), v.Len())
		for entry := v.MapRange(); entry.Next(); {
			own.SetMapIndex(entry.Key(), copyOf(entry.Value()))
		}
		v.Set(own)
	}
}

func copyOf(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	unshare(own)
	return own
}
