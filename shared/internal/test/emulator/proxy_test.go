package emulator

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// call is one request to AWS.
type call struct {
	method, uri string
	caller      string // the access key, which for a function is its name
	action      string // as IAM names it: ec2:StopInstances
	header      http.Header
	body        []byte
	form        url.Values // the parameters of EC2 and SNS calls
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// fillIn answers a call in moto's place, or adjusts what goes to and comes from proxy.forward.
type fillIn func(call) (reply, error)

// proxy stands before moto, records every call and answers those that have a fill-in.
type proxy struct {
	url, moto string

	mu      sync.Mutex // held for a whole call, so fill-ins need no lock of their own
	fillIns map[string]fillIn
	calls   []call
}

var credentialScope = regexp.MustCompile(`Credential=([^/]+)/\d+/[^/]+/([^/]+)/`)

func newProxy(t *testing.T, moto string) *proxy {
	p := &proxy{moto: moto, fillIns: map[string]fillIn{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the caller has gone
		}
		c := parseCall(r, body)
		answer, err := p.answer(c)
		if err != nil {
			t.Errorf("answering %s: %v", c.action, err)
			answer = reply{status: http.StatusBadGateway}
		}
		maps.Copy(w.Header(), answer.header)
		w.Header().Del("Content-Length")
		w.WriteHeader(answer.status)
		_, _ = w.Write(answer.body) // likewise
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

// restOperations name the calls of the services that put the operation in the method and path.
var restOperations = map[string]string{
	"POST /DescribeSavingsPlans":   "DescribeSavingsPlans",
	"GET /2015-02-01/file-systems": "DescribeFileSystems",
	"GET /2021-01-01/domain":       "ListDomainNames",
}

func parseCall(r *http.Request, body []byte) call {
	header := r.Header
	c := call{method: r.Method, uri: r.URL.RequestURI(), header: header, body: body}
	_, operation, isJSON := strings.Cut(header.Get("X-Amz-Target"), ".")
	if !isJSON {
		c.form, _ = url.ParseQuery(string(body)) // moto refuses what does not parse
		operation = cmp.Or(c.form.Get("Action"), restOperations[r.Method+" "+r.URL.Path])
	}
	if scope := credentialScope.FindStringSubmatch(header.Get("Authorization")); scope != nil {
		c.caller, c.action = scope[1], strings.Replace(scope[2], "monitoring", "cloudwatch", 1)+":"+operation
	}
	return c
}

func (p *proxy) answer(c call) (reply, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = append(p.calls, c)
	if fill, ok := p.fillIns[c.action]; ok {
		return fill(c)
	}
	return p.forward(c)
}

func (p *proxy) forward(c call) (reply, error) {
	request, err := http.NewRequest(c.method, p.moto+c.uri, bytes.NewReader(c.body))
	if err != nil {
		return reply{}, err
	}
	request.Header = c.header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return reply{status: response.StatusCode, header: response.Header, body: body}, err
}

func (p *proxy) fill(action string, with fillIn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fillIns[action] = with
}

// recorded returns the calls so far that keep accepts.
func (p *proxy) recorded(keep func(call) bool) []call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.calls), func(c call) bool { return !keep(c) })
}
