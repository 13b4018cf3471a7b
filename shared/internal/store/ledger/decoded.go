package ledger

import (
	"bytes"
	"hash/maphash"
	"reflect"
	"sync/atomic"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
)

// decodedCases holds recently decoded cases by the hash of their body. A case that waits is read again and again, and
// copying it is several times faster than decoding it.
var (
	decodedCases [512]atomic.Pointer[decodedCase]
	bodySeed     = maphash.MakeSeed()
)

type decodedCase struct {
	body []byte
	// value is nil until the body has been met twice, since most are read only once.
	value *casefile.Case
}

// decodeCase is decodeJSON for a blank case. The result shares nothing with any other.
func decodeCase(item Item, into *casefile.Case) error {
	slot := &decodedCases[maphash.Bytes(bodySeed, item.Body)%uint64(len(decodedCases))]
	known := slot.Load()
	metBefore := known != nil && bytes.Equal(known.body, item.Body)
	if metBefore && known.value != nil {
		*into = deepCopy(*known.value)
		return nil
	}
	if err := decodeJSON(item, into); err != nil {
		return err
	}
	entry := &decodedCase{body: item.Body}
	if metBefore {
		entry.value = new(deepCopy(*into))
	}
	slot.Store(entry)
	return nil
}

func deepCopy(c casefile.Case) casefile.Case {
	unshare(reflect.ValueOf(&c).Elem())
	return c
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
