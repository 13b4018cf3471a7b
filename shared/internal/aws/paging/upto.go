package paging

// Reader reads the page that a token names. The token of the first page is empty, as is the one after the last.
type Reader[Item any] func(token string) (items []Item, next string, err error)

// UpTo reads pages from a token on, and stops after the one that takes it past most items. The token that it returns
// is empty if it has reached the end.
func UpTo[Item any](most int, token string, read Reader[Item]) (all []Item, next string, err error) {
	var trail Trail
	for {
		items, next, err := read(token)
		if err == nil {
			err = trail.Follow(next, items)
		}
		if err != nil {
			return nil, "", err
		}
		all, token = append(all, items...), next
		if next == "" || len(all) > most {
			return all, next, nil
		}
	}
}

// Stream visits every page, and keeps none but the last.
func Stream[Item any](read Reader[Item], visit func([]Item) error) error {
	var trail Trail
	for token := ""; ; {
		items, next, err := read(token)
		if err == nil {
			err = trail.Follow(next, items)
		}
		if err == nil {
			err = visit(items)
		}
		if err != nil || next == "" {
			return err
		}
		token = next
	}
}
