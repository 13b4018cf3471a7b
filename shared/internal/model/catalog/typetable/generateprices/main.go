// Generateprices writes the table of hourly prices, a family to a line. It reads CSV on stdin: a header, and then
// an instance type and its us-east-1 Linux price in each row.
package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal(`usage: generateprices "SOURCE AND DATE" <PRICES.csv >prices.json`)
	}
	if err := run(os.Args[1], os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(source string, in io.Reader, out io.Writer) error {
	rows, err := csv.NewReader(in).ReadAll()
	if err != nil {
		return err
	}
	if len(rows) < 2 || len(rows[0]) < 2 {
		return errors.New("the input needs a header, and rows with a type and a price")
	}
	families := map[string]map[string]float64{}
	for _, row := range rows[1:] {
		family, size, named := strings.Cut(row[0], ".")
		price, err := strconv.ParseFloat(row[1], 64)
		if !named || err != nil || price <= 0 {
			return fmt.Errorf("%q is not a type and its price", row)
		}
		if families[family] == nil {
			families[family] = map[string]float64{}
		}
		families[family][size] = price
	}
	var lines []string
	for _, family := range slices.Sorted(maps.Keys(families)) {
		sizes, err := json.Marshal(families[family])
		if err != nil {
			return err
		}
		lines = append(lines, fmt.Sprintf("%q:%s", family, sizes))
	}
	_, err = fmt.Fprintf(out, "{\"source\":%q,\n\"hourly_usd\":{\n%s\n}}\n", source, strings.Join(lines, ",\n"))
	return err
}
