package ledger

import (
	"encoding/json"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func TestChangingACaseThatWasReadChangesNoOtherRead(t *testing.T) {
	body, err := json.Marshal(casefile.Case{
		Format: casefile.Format, ID: "a", Tags: resource.Tags{"team": "web"},
		History: []casefile.Entry{{Text: "opened"}}, Finding: casefile.Finding{LevelPct: new(5.0)},
	})
	var want casefile.Case
	if err != nil || json.Unmarshal(body, &want) != nil {
		t.Fatal(err)
	}
	for read := range 4 {
		var got casefile.Case
		if err := decode(Item{Body: body}, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("read %d gave %+v and %v, want %+v", read, got, err, want)
		}
		got.Tags["team"], got.History[0].Text, *got.Finding.LevelPct = "data", "changed", 99
	}
}

// An unexported field that decoding fills, as that of an embedded struct can be, would be shared between reads.
func TestNoRecordHasAFieldThatACopyPassesOver(t *testing.T) {
	seen := map[reflect.Type]bool{reflect.TypeFor[time.Time](): true}
	var check func(reflect.Type)
	check = func(of reflect.Type) {
		if seen[of] {
			return
		}
		seen[of] = true
		switch of.Kind() {
		case reflect.Struct:
			for field := range of.Fields() {
				decodesItself := reflect.PointerTo(of).Implements(reflect.TypeFor[json.Unmarshaler]())
				if field.IsExported() {
					check(field.Type)
				} else if field.Anonymous || decodesItself {
					t.Errorf("%v has the unexported field %s", of, field.Name)
				}
			}
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			check(of.Elem())
		}
	}
	check(reflect.TypeFor[casefile.Case]())
	check(reflect.TypeFor[casefile.Record]())
	check(reflect.TypeFor[casefile.Fleet]())
	check(reflect.TypeFor[casefile.Watch]())
}

func TestARecordThatHasChangedIsDecodedAgain(t *testing.T) {
	key := Key{watches, "i-changing"}
	for _, idle := range []int{1, 1, 1, 2, 2, 1} {
		body, err := json.Marshal(casefile.Watch{Format: casefile.Format, Idle: idle})
		if err != nil {
			t.Fatal(err)
		}
		var got casefile.Watch
		if err := decode(Item{Key: key, Body: body}, &got); err != nil || got.Idle != idle {
			t.Fatalf("got %d and %v, want %d", got.Idle, err, idle)
		}
	}
}

func TestOnlySoManyDecodedRecordsAreKept(t *testing.T) {
	var kept decodedRecords
	for i := range 2 * mostDecoded {
		kept.put(Key{cases, strconv.Itoa(i)}, decoded{})
	}
	if len(kept.byKey) != mostDecoded {
		t.Errorf("%d are kept, want %d", len(kept.byKey), mostDecoded)
	}
}
