package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/settings"
)

// DynamoDB is the part of the DynamoDB API that the ledger calls. IAM treats a transaction of puts as PutItem, so no
// role needs a right to update or delete.
type DynamoDB interface {
	dynamodb.QueryAPIClient
	GetItem(context.Context, *dynamodb.GetItemInput, ...func(*dynamodb.Options)) (*dynamodb.GetItemOutput, error)
	PutItem(context.Context, *dynamodb.PutItemInput, ...func(*dynamodb.Options)) (*dynamodb.PutItemOutput, error)
	TransactWriteItems(context.Context, *dynamodb.TransactWriteItemsInput,
		...func(*dynamodb.Options)) (*dynamodb.TransactWriteItemsOutput, error)
}

// Dynamo is a Store in a DynamoDB table.
type Dynamo struct {
	client DynamoDB
	table  string
}

// NewDynamo returns a Store in the named table, which has the schema given in package settings.
func NewDynamo(client DynamoDB, table string) *Dynamo {
	return &Dynamo{client: client, table: table}
}

// Get implements Store.
func (d *Dynamo) Get(ctx context.Context, key Key) (Item, error) {
	input := &dynamodb.GetItemInput{TableName: &d.table, Key: encodeKey(key), ConsistentRead: aws.Bool(true)}
	out, err := d.client.GetItem(ctx, input)
	if err != nil {
		return Item{}, fmt.Errorf("reading ledger item %s/%s: %w", key.Partition, key.Sort, err)
	}
	if len(out.Item) == 0 {
		return Item{Key: key}, nil
	}
	return dynamoRow(out.Item).item()
}

// List implements Store.
func (d *Dynamo) List(ctx context.Context, partition string) ([]Item, error) {
	items, err := d.query(ctx, &dynamodb.QueryInput{
		ConsistentRead:            aws.Bool(true),
		KeyConditionExpression:    aws.String("#partition = :partition"),
		ExpressionAttributeNames:  map[string]string{"#partition": settings.AttrPartition},
		ExpressionAttributeValues: dynamoRow{":partition": stringValue(partition)},
	})
	if err != nil {
		return nil, fmt.Errorf("listing ledger partition %s: %w", partition, err)
	}
	return items, nil
}

// Page implements Store.
func (d *Dynamo) Page(ctx context.Context, partition, after string, limit int) ([]Item, error) {
	input := &dynamodb.QueryInput{
		TableName:                 &d.table,
		ConsistentRead:            aws.Bool(true),
		KeyConditionExpression:    aws.String("#partition = :partition"),
		ExpressionAttributeNames:  map[string]string{"#partition": settings.AttrPartition},
		ExpressionAttributeValues: dynamoRow{":partition": stringValue(partition)},
	}
	if after != "" {
		input.ExclusiveStartKey = encodeKey(Key{partition, after})
	}
	var items []Item
	for len(items) < limit { // DynamoDB also ends a page at 1 MB
		input.Limit = aws.Int32(int32(min(limit-len(items), math.MaxInt32)))
		reply, err := d.client.Query(ctx, input)
		if err != nil {
			return nil, fmt.Errorf("listing ledger partition %s: %w", partition, err)
		}
		for _, row := range reply.Items {
			item, err := dynamoRow(row).item()
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		if len(reply.LastEvaluatedKey) == 0 {
			break
		}
		if len(reply.Items) == 0 { // with no filter, only the last page can be empty
			return nil, fmt.Errorf("listing ledger partition %s: %w", partition, paging.ErrEndless)
		}
		input.ExclusiveStartKey = reply.LastEvaluatedKey
	}
	return items, nil
}

// Flagged implements Store.
func (d *Dynamo) Flagged(ctx context.Context) ([]Key, error) {
	items, err := d.query(ctx, &dynamodb.QueryInput{
		IndexName:                 aws.String(settings.DueIndex),
		KeyConditionExpression:    aws.String("#due = :flagged"),
		ExpressionAttributeNames:  map[string]string{"#due": settings.AttrDue},
		ExpressionAttributeValues: dynamoRow{":flagged": stringValue(flaggedPartition)},
	})
	if err != nil {
		return nil, fmt.Errorf("listing ledger items that are flagged: %w", err)
	}
	var keys []Key
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	slices.SortFunc(keys, Key.compare)
	return keys, nil
}

// Due implements Store.
func (d *Dynamo) Due(ctx context.Context, now time.Time) ([]Key, error) {
	items, err := d.query(ctx, &dynamodb.QueryInput{
		IndexName:                 aws.String(settings.DueIndex),
		KeyConditionExpression:    aws.String("#due = :due AND #at <= :now"),
		ExpressionAttributeNames:  map[string]string{"#due": settings.AttrDue, "#at": settings.AttrDueAt},
		ExpressionAttributeValues: dynamoRow{":due": stringValue(duePartition), ":now": numberValue(now.Unix())},
	})
	if err != nil {
		return nil, fmt.Errorf("listing ledger items that are due: %w", err)
	}
	// The index leaves the order within one second open.
	slices.SortFunc(items, func(a, b Item) int {
		return cmp.Or(a.DueAt.Compare(b.DueAt), cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Sort, b.Sort))
	})
	var keys []Key
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	return keys, nil
}

func (d *Dynamo) query(ctx context.Context, input *dynamodb.QueryInput) ([]Item, error) {
	input.TableName = &d.table
	var rows []map[string]types.AttributeValue
	err := paging.Each(ctx, dynamodb.NewQueryPaginator(d.client, input), func(page *dynamodb.QueryOutput) {
		rows = append(rows, page.Items...)
	})
	if err != nil {
		return nil, err
	}
	var items []Item
	for _, row := range rows {
		item, err := dynamoRow(row).item()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// Commit implements Store.
func (d *Dynamo) Commit(ctx context.Context, items ...Item) error {
	if len(items) == 0 {
		return nil
	}
	err := d.write(ctx, items, rand.Text())
	switch {
	case err == nil:
		return nil
	case lostRace(err):
		return ErrConflict
	default:
		return fmt.Errorf("writing ledger item %s/%s: %w", items[0].Partition, items[0].Sort, err)
	}
}

func (d *Dynamo) write(ctx context.Context, items []Item, token string) error {
	if len(items) == 1 { // a transaction costs twice as much
		put := d.put(items[0], token)
		_, err := d.client.PutItem(ctx, &dynamodb.PutItemInput{
			TableName:                 put.TableName,
			Item:                      put.Item,
			ConditionExpression:       put.ConditionExpression,
			ExpressionAttributeNames:  put.ExpressionAttributeNames,
			ExpressionAttributeValues: put.ExpressionAttributeValues,
		})
		return err
	}
	writes := make([]types.TransactWriteItem, len(items))
	for i, item := range items {
		writes[i].Put = d.put(item, token)
	}
	input := &dynamodb.TransactWriteItemsInput{TransactItems: writes, ClientRequestToken: &token}
	_, err := d.client.TransactWriteItems(ctx, input)
	return err
}

// put also accepts a row that carries this commit's token: after a lost reply, the SDK's retry meets its own write.
func (d *Dynamo) put(item Item, token string) *types.Put {
	condition, values := "attribute_not_exists(#revision)", dynamoRow{":token": stringValue(token)}
	if item.Revision != 0 {
		condition, values[":revision"] = "#revision = :revision", numberValue(item.Revision)
	}
	item.Revision++
	return &types.Put{
		TableName:                 &d.table,
		Item:                      encodeItem(item, token),
		ConditionExpression:       aws.String(condition + " OR #token = :token"),
		ExpressionAttributeNames:  map[string]string{"#revision": attrRevision, "#token": attrToken},
		ExpressionAttributeValues: values,
	}
}

// lostRace reports whether a write failed because of another writer, and not for throttling or a bad item.
func lostRace(err error) bool {
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		return slices.ContainsFunc(cancelled.CancellationReasons, func(reason types.CancellationReason) bool {
			code := aws.ToString(reason.Code)
			return code == "ConditionalCheckFailed" || code == "TransactionConflict"
		})
	}
	_, conditionFailed := errors.AsType[*types.ConditionalCheckFailedException](err)
	_, conflicted := errors.AsType[*types.TransactionConflictException](err)
	return conditionFailed || conflicted
}
