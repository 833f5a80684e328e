package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// decodeObject reads a JSON object that every parser reads alike. With a repeated
// key, or a decoder that ignores case, the service could see what the proxy did not.
func decodeObject(text []byte) (map[string]any, error) {
	if !json.Valid(text) { // which also bounds the depth
		return nil, errors.New("the request is not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	value, err := decodeValue(decoder)
	object, ok := value.(map[string]any)
	if err == nil && !ok {
		err = errors.New("the request is not a JSON object")
	}
	return object, err
}

func decodeValue(d *json.Decoder) (any, error) {
	token, err := d.Token()
	if _, nested := token.(json.Delim); !nested {
		return token, err
	}
	var items []any // of an object: its keys and values in turn
	for d.More() {
		item, err := decodeValue(d)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err := d.Token(); err != nil || token == json.Delim('[') {
		return items, err
	}
	object := make(map[string]any, len(items)/2)
	for i := 0; i < len(items); i += 2 {
		key := items[i].(string)
		if _, repeated := object[key]; repeated {
			return nil, fmt.Errorf("the request repeats the key %.40q", key)
		}
		object[key] = items[i+1]
	}
	return object, nil
}
