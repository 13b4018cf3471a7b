package ledger

import (
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/burstguard/burstguard/shared/settings"
)

// The attributes that are no part of the table's schema.
const (
	attrRevision = "revision"
	attrBody     = "body"
	attrToken    = "commit_token"
)

// The partitions of the due index. A single query finds all that is due, and another all that is flagged.
const (
	duePartition     = "due"
	flaggedPartition = "flagged"
)

// dynamoRow is an item as DynamoDB holds it.
type dynamoRow map[string]types.AttributeValue

func stringValue(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func numberValue(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

// bodyValue is a string if it can be, since that is readable in the console and in exports.
func bodyValue(body []byte) types.AttributeValue {
	if utf8.Valid(body) {
		return stringValue(string(body))
	}
	return &types.AttributeValueMemberB{Value: body}
}

func encodeKey(key Key) dynamoRow {
	return dynamoRow{settings.AttrPartition: stringValue(key.Partition), settings.AttrSort: stringValue(key.Sort)}
}

func encodeItem(item Item, token string) dynamoRow {
	row := encodeKey(item.Key)
	row[attrRevision] = numberValue(item.Revision)
	row[attrBody] = bodyValue(item.Body)
	row[attrToken] = stringValue(token)
	if !item.DueAt.IsZero() {
		row[settings.AttrDue] = stringValue(duePartition)
		row[settings.AttrDueAt] = numberValue(item.DueAt.Unix())
	}
	if item.Flagged { // its keys in the index never change, so later writes cost the index nothing
		row[settings.AttrDue], row[settings.AttrDueAt] = stringValue(flaggedPartition), numberValue(0)
	}
	if !item.ExpiresAt.IsZero() {
		row[settings.AttrExpiresAt] = numberValue(item.ExpiresAt.Unix())
	}
	return row
}

// item leaves absent attributes zero, since the due index holds only keys.
func (r dynamoRow) item() (Item, error) {
	partition, partitionErr := r.text(settings.AttrPartition)
	sort, sortErr := r.text(settings.AttrSort)
	body, bodyErr := r.body()
	revision, revisionErr := r.number(attrRevision)
	dueAt, dueErr := r.time(settings.AttrDueAt)
	expiresAt, expiresErr := r.time(settings.AttrExpiresAt)
	if err := errors.Join(partitionErr, sortErr, bodyErr, revisionErr, dueErr, expiresErr); err != nil {
		return Item{}, fmt.Errorf("ledger item %s/%s is damaged: %w", partition, sort, err)
	}
	item := Item{Key: Key{Partition: partition, Sort: sort}, Revision: revision, DueAt: dueAt, ExpiresAt: expiresAt}
	if len(body) > 0 {
		item.Body = body
	}
	if index, _ := r.text(settings.AttrDue); index == flaggedPartition {
		item.Flagged, item.DueAt = true, time.Time{}
	}
	return item, nil
}

func (r dynamoRow) body() ([]byte, error) {
	if binary, ok := r[attrBody].(*types.AttributeValueMemberB); ok {
		return binary.Value, nil
	}
	text, err := r.text(attrBody)
	return []byte(text), err
}

func (r dynamoRow) text(name string) (string, error) {
	switch value := r[name].(type) {
	case nil:
		return "", nil
	case *types.AttributeValueMemberS:
		return value.Value, nil
	default:
		return "", fmt.Errorf("%s is not a string", name)
	}
}

func (r dynamoRow) number(name string) (int64, error) {
	switch value := r[name].(type) {
	case nil:
		return 0, nil
	case *types.AttributeValueMemberN:
		if n, err := strconv.ParseInt(value.Value, 10, 64); err == nil {
			return n, nil
		}
	}
	return 0, fmt.Errorf("%s is not a whole number", name)
}

func (r dynamoRow) time(name string) (time.Time, error) {
	seconds, err := r.number(name)
	if err != nil || r[name] == nil {
		return time.Time{}, err
	}
	return time.Unix(seconds, 0).UTC(), nil
}
