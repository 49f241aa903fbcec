package translog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/transparency-dev/tessera/client"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// maxResponse is well above a full bundle of entries or a cosigned checkpoint.
const maxResponse = 1 << 20

// ErrRefused marks an answer that a retry would not change.
var ErrRefused = errors.New("the log refused the entry")

// Remote is a log behind `bailiff log serve`.
type Remote struct {
	Reader
	url  *url.URL
	key  receipt.PrivateKey
	http *http.Client
}

// NewRemote returns the log at address. The key signs submissions; a reader passes nil.
func NewRemote(address string, key receipt.PrivateKey) (*Remote, error) {
	base, err := url.Parse(address)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Host == "" || base.RawQuery != "" || base.Fragment != "" {
		return nil, errors.New("a log's address has the form https://HOST[:PORT][/PATH]")
	}
	if base.User != nil {
		return nil, errors.New("a log's address holds no user name or password: enforcers prove themselves with their keys")
	}
	base.Path, base.RawPath = strings.TrimRight(base.Path, "/")+"/", ""
	web := boundedClient()
	fetcher, err := client.NewHTTPFetcher(base, web)
	return &Remote{fetcher, base, key, web}, err
}

// URL returns the log's address in one spelling.
func (r *Remote) URL() string { return r.url.String() }

// Append returns the entries' indexes once the server has made them durable.
func (r *Remote) Append(ctx context.Context, entries []logproof.Entry) ([]uint64, error) {
	var indexes []uint64
	for batch := range slices.Chunk(entries, MaxSubmission) {
		assigned, err := r.submit(ctx, batch)
		if err != nil {
			return nil, err
		}
		indexes = append(indexes, assigned...)
	}
	return indexes, nil
}

func (r *Remote) submit(ctx context.Context, entries []logproof.Entry) ([]uint64, error) {
	body, authorization := Sign(entries, r.key)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url.JoinPath("add").String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", authorization)
	request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	response, err := r.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, statusError(request.URL, response, reply)
	}
	var indexes []uint64
	for field := range strings.FieldsSeq(string(reply)) {
		index, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s did not answer as a bailiff log does", request.URL)
		}
		indexes = append(indexes, index)
	}
	if len(indexes) != len(entries) {
		return nil, fmt.Errorf("%s gave %d indexes for %d entries", request.URL, len(indexes), len(entries))
	}
	return indexes, nil
}

func statusError(address *url.URL, response *http.Response, reply []byte) error {
	firstLine, _, _ := strings.Cut(string(reply), "\n")
	err := fmt.Errorf("%s answered %s: %.300s", address, response.Status, firstLine)
	switch status := response.StatusCode; {
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return err
	}
	return fmt.Errorf("%w: %w", ErrRefused, err)
}

// boundedClient follows no redirect, so that a signed submission goes only
// where it was sent, and reads no more than maxResponse of an answer.
func boundedClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return &http.Client{
		Transport:     boundedTransport{transport},
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type boundedTransport struct{ http.RoundTripper }

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	}
	return response, err
}
