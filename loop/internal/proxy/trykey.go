package proxy

import (
	"context"
	"io"
	"net/http"
	"time"
)

// tryTimeout bounds the trial of a key.
const tryTimeout = 20 * time.Second

// TryAnthropic asks the service for its list of models, which is free and needs the key.
// It returns the answer's status, which is 0 if there was none, and a Fault unless it was a success.
func TryAnthropic(ctx context.Context, s Service) (int, *Fault) {
	return upstream{s, anthropic}.try(ctx, "/v1/models")
}

// TryOpenAI is TryAnthropic for OpenAI.
func TryOpenAI(ctx context.Context, s Service) (int, *Fault) {
	return upstream{s, openAI}.try(ctx, "/models")
}

func (s upstream) try(ctx context.Context, path string) (status int, fault *Fault) {
	defer func() {
		if fault != nil {
			fault.Message = oneLine(starredKey.ReplaceAllLiteralString(s.hideKey(fault.Message), hiddenKey))
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	from, err := http.NewRequestWithContext(ctx, http.MethodGet, s.path+path, nil)
	if err != nil {
		return 0, &Fault{Message: err.Error()}
	}
	from.Header.Set("Anthropic-Version", "2023-06-01")
	out, err := s.request(ctx, from, nil)
	if err != nil {
		return 0, &Fault{Message: err.Error(), Permanent: true}
	}
	resp, err := http.DefaultTransport.RoundTrip(out)
	if err != nil {
		return 0, new(networkFault(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return resp.StatusCode, nil
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // A part of it will do.
	return resp.StatusCode, classify(resp.StatusCode, body)
}
