package pricelist

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// ModelsDevURL is where models.dev publishes its list.
const ModelsDevURL = "https://models.dev/api.json"

const maxRedirects = 5

// Fetch downloads and decodes a list; ctx must bound the time. Its errors never
// quote the address, which may hold credentials.
func Fetch(ctx context.Context, address string, taken time.Time) (List, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return List{}, errors.New("the URL is not valid")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "coagent8")
	client := http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
		CheckRedirect: checkRedirect,
	}
	response, err := client.Do(request)
	if err != nil {
		var withAddress *url.Error
		if errors.As(err, &withAddress) {
			err = withAddress.Err
		}
		return List{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return List{}, fmt.Errorf("the server answered with status %d", response.StatusCode)
	}
	if response.ContentLength > MaxBytes {
		return List{}, ErrTooLarge
	}
	return Decode(response.Body, taken)
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return errors.New("the server redirects too often")
	}
	if earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("the server redirects away from HTTPS")
	}
	next.Header.Del("Referer") // It would pass on a key in the query.
	return nil
}
