package proxy

import "net/http"

func (p *Proxy) serveModel(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "autonom: model calls are not served yet", http.StatusNotImplemented)
}
