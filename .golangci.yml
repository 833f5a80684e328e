version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
    # Imports run cmd → app → loop → evidence, and templates is a leaf.
    depguard:
      rules:
        app:
          files: ["**/app/**"]
          deny:
            - {pkg: autonom/cmd, desc: imports run from cmd to app}
        loop:
          files: ["**/loop/**"]
          deny:
            - {pkg: autonom/app, desc: imports run from app to loop}
            - {pkg: github.com/google/go-github, desc: loop knows nothing of GitHub}
            - {pkg: database/sql, desc: loop knows nothing of SQL}
        evidence:
          files: ["**/evidence/**"]
          deny:
            - {pkg: autonom/app, desc: imports run from app to evidence}
            - {pkg: autonom/loop, desc: imports run from loop to evidence}
            - {pkg: os/exec, desc: evidence starts no process}
            - {pkg: net$, desc: evidence opens no socket}
            - {pkg: net/http, desc: evidence opens no socket}
        templates:
          files: ["**/templates/**"]
          deny:
            - {pkg: autonom/, desc: templates is a leaf}

formatters:
  enable: [gofmt]
