package ledger

import (
	"bytes"
	"reflect"
	"sync"
)

// mostDecoded bounds lastDecoded.
const mostDecoded = 1024

// lastDecoded holds the latest version of recently decoded records. One that waits is read again and again, and
// copying it is several times faster than decoding it.
var lastDecoded decodedRecords

type decodedRecords struct {
	mu    sync.Mutex
	byKey map[Key]decoded
}

type decoded struct {
	body []byte
	// value is nil until the record has been met twice, since most are read only once.
	value any
}

func (r *decodedRecords) get(key Key) (decoded, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry, found := r.byKey[key]
	return entry, found
}

// put makes room at the cost of any other record.
func (r *decodedRecords) put(key Key, entry decoded) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byKey == nil {
		r.byKey = map[Key]decoded{}
	}
	delete(r.byKey, key)
	for other := range r.byKey {
		if len(r.byKey) < mostDecoded {
			break
		}
		delete(r.byKey, other)
	}
	r.byKey[key] = entry
}

// decodeOften is decodeJSON for a blank record of a kind that is often read. The result shares nothing with any other.
func decodeOften[T any](item Item, into *T) error {
	known, metBefore := lastDecoded.get(item.Key)
	if value, kept := known.value.(*T); kept && bytes.Equal(known.body, item.Body) {
		deepCopy(into, value)
		return nil
	}
	if err := decodeJSON(item, into); err != nil {
		return err
	}
	entry := decoded{body: item.Body}
	if metBefore {
		value := new(T)
		deepCopy(value, into)
		entry.value = value
	}
	lastDecoded.put(item.Key, entry)
	return nil
}

func deepCopy[T any](into, from *T) {
	*into = *from
	unshare(reflect.ValueOf(into).Elem())
}

// unshare replaces all that a value points to with copies. It passes over unexported fields, which decoding leaves
// empty but for those of a time.Time.
func unshare(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for _, i := range sharingFields(v.Type()) {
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
		reflect.Copy(own, v)
		if canShare(v.Type().Elem()) {
			for i := range own.Len() {
				unshare(own.Index(i))
			}
		}
		v.Set(own)
	case kind == reflect.Map && !v.IsNil():
		own := reflect.MakeMapWithSize(v.Type(), v.Len())
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		for entry := v.MapRange(); entry.Next(); {
			key.SetIterKey(entry)
			value.SetIterValue(entry)
			unshare(value)
			own.SetMapIndex(key, value)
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

// canShare reports whether two copies of a value of a type may have something in common that can be changed.
func canShare(t reflect.Type) bool {
	kind := t.Kind()
	if kind == reflect.Struct {
		return len(sharingFields(t)) > 0
	}
	return kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Slice || kind == reflect.Map ||
		(kind == reflect.Array && canShare(t.Elem()))
}

// fieldsByType has the answers of sharingFields.
var fieldsByType sync.Map

// sharingFields are the indexes of a struct's exported fields that canShare, which are few among a record's many.
func sharingFields(t reflect.Type) []int {
	known, _ := fieldsByType.Load(t)
	fields, found := known.([]int)
	if found {
		return fields
	}
	for field := range t.Fields() {
		if field.IsExported() && canShare(field.Type) {
			fields = append(fields, field.Index[0])
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}
