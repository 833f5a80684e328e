-- A database that the release 1972220 wrote in a job, with its dates moved back a year.
-- It has the drafts of an issue whose text holds a made-up token, of a bump and of a schedule.
BEGIN TRANSACTION;
CREATE TABLE checkpoints (
    run_id TEXT NOT NULL REFERENCES runs (id),
    name   TEXT NOT NULL,
    result TEXT,
    pack   BYTEA,
    PRIMARY KEY (run_id, name)
);
CREATE TABLE deliveries (
    guid        TEXT PRIMARY KEY,
    subject     TEXT NOT NULL,
    action      TEXT NOT NULL,
    event       TEXT, -- NULL once there is nothing left to do
    received_at BIGINT NOT NULL
);
INSERT INTO "deliveries" VALUES('20270102-071717-chgfpa3k','4294967298/1','labeled',NULL,1798874237601000981);
INSERT INTO "deliveries" VALUES('20270102-071717-v5sdnsc4','0/0','swept',NULL,1798874237604628790);
INSERT INTO "deliveries" VALUES('changed/4294967298/1798874238078928544','4294967298/0','changed',NULL,1798874238079013470);
INSERT INTO "deliveries" VALUES('missed/f10f700546d1874a6fa0c9719b204df207c6a1dac1fdabfe3215656c1065c203','4294967298/1','maybe_labeled',NULL,1798874238404214485);
INSERT INTO "deliveries" VALUES('missed/55955ff725afee291b6663157865a5a3fe2183cae404ace33fc900d50b6f1b08','4294967298/1','commanded',NULL,1798874238407561269);
INSERT INTO "deliveries" VALUES('published/20270102-071718-on6u5wah','4294967298/1','published',NULL,1798874240940569669);
INSERT INTO "deliveries" VALUES('20270102-071723-wot4qc6l','4294967298/3','opened',NULL,1798874243017544572);
INSERT INTO "deliveries" VALUES('20270102-071723-rtv57cjz','0/0','swept',NULL,1798874243029887872);
INSERT INTO "deliveries" VALUES('changed/4294967298/1798874243539481098','4294967298/0','changed',NULL,1798874243539727826);
INSERT INTO "deliveries" VALUES('missed/4b47bdcb72b72d9c2c9d5e038af8be7cad3bf195fd58b7063bfae4956c2474b1','4294967298/1','maybe_labeled',NULL,1798874243812941763);
INSERT INTO "deliveries" VALUES('missed/71d372f7b60ad8c47281a81f97f9fb26341c5e5dc037067db64160e17caef043','4294967298/1','commanded',NULL,1798874243814016286);
INSERT INTO "deliveries" VALUES('missed/7d8a3a05641dd5bd4d5ae33f399ca08f6b6824d3be4b8711003d992497d171cc','4294967298/2','commanded',NULL,1798874243832359269);
INSERT INTO "deliveries" VALUES('missed/f44e65fef4ee3a53f395143cdbf7545a6d1295707505090a7aeb3e138709219a','4294967298/3','synchronize',NULL,1798874243845803501);
INSERT INTO "deliveries" VALUES('stirred/7d8a3a05641dd5bd4d5ae33f399ca08f6b6824d3be4b8711003d992497d171cc','4294967298/1','stirred',NULL,1798874243941055322);
INSERT INTO "deliveries" VALUES('published/20270102-071724-wupay4wj','4294967298/3','published',NULL,1798874246023170841);
INSERT INTO "deliveries" VALUES('20270102-071727-dsdyctkh','0/0','swept',NULL,1798874247378409841);
INSERT INTO "deliveries" VALUES('20270102-071727-y2fbzq7l','4294967298/1','stirred',NULL,1798874247386113457);
INSERT INTO "deliveries" VALUES('20270102-071727-nfehjapj','4294967298/3','stirred',NULL,1798874247387776659);
INSERT INTO "deliveries" VALUES('20270102-071727-vwoapgkh','4294967298/0','due',NULL,1798874247388911573);
INSERT INTO "deliveries" VALUES('changed/4294967298/1798874248040352533','4294967298/0','changed',NULL,1798874248040440003);
INSERT INTO "deliveries" VALUES('missed/9740a94256858afbaed9b9c5bc194bcd246f841560c48ca2565f7ec2436468dd','4294967298/1','maybe_labeled',NULL,1798874248741267190);
INSERT INTO "deliveries" VALUES('missed/1947ae90f860112c4a07b33f1f38963300b1b4491519442a0464f08fd713a5d5','4294967298/1','commanded',NULL,1798874248773331469);
INSERT INTO "deliveries" VALUES('missed/25edee338880835816a9fbce82eb53d6e077c4a912216abf11895012e82d7516','4294967298/2','commanded',NULL,1798874248797713773);
INSERT INTO "deliveries" VALUES('missed/134b76dc499585e3465f4d86ad74138c796e2339d39eff2cd3901373f81ea6e9','4294967298/4','commanded',NULL,1798874248873083605);
INSERT INTO "deliveries" VALUES('missed/b7883bec73824a76cf3e1a95931630a46830d37f25a870390798dd53c6d698f2','4294967298/3','synchronize',NULL,1798874248964466091);
INSERT INTO "deliveries" VALUES('missed/e29bc717cd74710a406ee404b6cd0303879e631ffbb53b934fe0e6cee2fa0e20','4294967298/3','commanded',NULL,1798874248989077568);
INSERT INTO "deliveries" VALUES('stirred/25edee338880835816a9fbce82eb53d6e077c4a912216abf11895012e82d7516','4294967298/1','stirred',NULL,1798874249068396012);
INSERT INTO "deliveries" VALUES('stirred/134b76dc499585e3465f4d86ad74138c796e2339d39eff2cd3901373f81ea6e9','4294967298/3','stirred',NULL,1798874249114361284);
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "goose_db_version" VALUES(1,0,1,'2026-01-02 07:17:17');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2026-01-02 07:17:17');
INSERT INTO "goose_db_version" VALUES(3,2,1,'2026-01-02 07:17:17');
INSERT INTO "goose_db_version" VALUES(4,3,1,'2026-01-02 07:17:17');
INSERT INTO "goose_db_version" VALUES(5,4,1,'2026-01-02 07:17:17');
CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    token      TEXT NOT NULL,
    slots      INTEGER NOT NULL DEFAULT 0,
    expires_at BIGINT NOT NULL
);
CREATE TABLE lessons (
    repo_id   BIGINT NOT NULL,
    digest    TEXT NOT NULL,
    lesson    TEXT NOT NULL,
    learnt_at BIGINT NOT NULL,
    PRIMARY KEY (repo_id, digest)
);
CREATE TABLE outputs (
    run_id   TEXT NOT NULL REFERENCES runs (id),
    number   INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    cycle    INTEGER NOT NULL,
    name     TEXT NOT NULL,
    bytes    INTEGER NOT NULL,
    saved_at BIGINT NOT NULL,
    body     TEXT NOT NULL,
    PRIMARY KEY (run_id, number)
);
CREATE TABLE river_job (
    id integer PRIMARY KEY AUTOINCREMENT,
    args blob NOT NULL DEFAULT (jsonb('{}')),
    attempt integer NOT NULL DEFAULT 0,
    attempted_at timestamp,
    attempted_by blob, -- json
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    errors blob, -- json
    finalized_at timestamp,
    kind text NOT NULL,
    max_attempts integer NOT NULL DEFAULT 25,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    priority integer NOT NULL DEFAULT 1,
    queue text NOT NULL DEFAULT 'default',
    state text NOT NULL DEFAULT 'available',
    scheduled_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    tags blob NOT NULL DEFAULT (jsonb('[]')),
    unique_key blob,
    unique_states integer,
    CONSTRAINT finalized_or_finalized_at_null CHECK (
        (finalized_at IS NULL AND state NOT IN ('cancelled', 'completed', 'discarded')) OR
        (finalized_at IS NOT NULL AND state IN ('cancelled', 'completed', 'discarded'))
    ),
    CONSTRAINT priority_in_range CHECK (priority >= 1 AND priority <= 4),
    CONSTRAINT queue_length CHECK (length(queue) > 0 AND length(queue) < 128),
    CONSTRAINT kind_length CHECK (length(kind) > 0 AND length(kind) < 128),
    CONSTRAINT state_valid CHECK (state IN ('available', 'cancelled', 'completed', 'discarded', 'pending', 'retryable', 'running', 'scheduled'))
);
CREATE TABLE river_leader (
    elected_at timestamp NOT NULL,
    expires_at timestamp NOT NULL,
    leader_id text NOT NULL,
    name text PRIMARY KEY NOT NULL DEFAULT 'default' CHECK (name = 'default'),
    CONSTRAINT name_length CHECK (length(name) > 0 AND length(name) < 128),
    CONSTRAINT leader_id_length CHECK (length(leader_id) > 0 AND length(leader_id) < 128)
);
CREATE TABLE river_migration (
    line text NOT NULL,
    version integer NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT line_length CHECK (length(line) > 0 AND length(line) < 128),
    CONSTRAINT version_gte_1 CHECK (version >= 1),
    PRIMARY KEY (line, version)
);
INSERT INTO "river_migration" VALUES('main',1,'2026-01-02 07:17:17');
INSERT INTO "river_migration" VALUES('main',2,'2026-01-02 07:17:17');
INSERT INTO "river_migration" VALUES('main',3,'2026-01-02 07:17:17');
INSERT INTO "river_migration" VALUES('main',4,'2026-01-02 07:17:17');
INSERT INTO "river_migration" VALUES('main',5,'2026-01-02 07:17:17');
INSERT INTO "river_migration" VALUES('main',6,'2026-01-02 07:17:17');
INSERT INTO "river_migration" VALUES('main',7,'2026-01-02 07:17:17');
INSERT INTO "river_migration" VALUES('main',8,'2026-01-02 07:17:17');
CREATE TABLE river_notification (
    id integer PRIMARY KEY AUTOINCREMENT,
    created_at timestamp NOT NULL DEFAULT (datetime('now', 'subsec')),
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (length(topic) > 0 AND length(topic) < 128)
);
CREATE TABLE river_queue (
    name text PRIMARY KEY NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    paused_at timestamp,
    updated_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    repo_id    BIGINT NOT NULL,
    issue      INTEGER NOT NULL,
    number     INTEGER NOT NULL,
    state      TEXT NOT NULL,
    cause      TEXT NOT NULL,
    cancelled  BOOLEAN NOT NULL DEFAULT FALSE,
    request    TEXT NOT NULL,
    record     TEXT,
    cost_usd   DOUBLE PRECISION NOT NULL DEFAULT 0,
    spent_at   BIGINT NOT NULL DEFAULT 0, released BOOLEAN NOT NULL DEFAULT TRUE, unasked BOOLEAN NOT NULL DEFAULT FALSE, queued_at BIGINT NOT NULL DEFAULT 0, verdict TEXT NOT NULL DEFAULT 'unfinished',
    UNIQUE (repo_id, issue, number),
    FOREIGN KEY (repo_id, issue) REFERENCES tasks (repo_id, issue)
);
INSERT INTO "runs" VALUES('20270102-071718-on6u5wah',4294967298,1,1,'closed','94fce994b90900077ade816e8bc3ee5b536a677d652bafa3c28f9e4f7e0a6a0a',0,'{"repo":{"id":4294967298,"installation":1,"owner":"acme","name":"shop","default_branch":"main","clone_url":"http://127.0.0.1:46015/acme/shop.git"},"issue":{"number":1,"title":"Correct the answer","body":"The answer is off by one. My log: token=ghp_A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8\n\n```autonom\ndone: [{command: grep -qx 42 answer}]\n```\n","open":true,"labels":["autonom"],"updated":"2026-01-02T07:17:16Z"},"base":{"name":"main","commit":"125b73585a2c59dd1dd6dd0ebc687852d81ff2a8"},"fetched":"2026-01-02T07:17:18.247701552Z","label":"autonom","requester":"maintainer","policy":"125b73585a2c59dd1dd6dd0ebc687852d81ff2a8","round":{"number":1,"trigger":"label"}}','{"version":1,"id":"20270102-071718-on6u5wah","verdict":"verified","stop_reason":"done","branch":"autonom/issue-1","commit":"63af387bbd0c6e3b4f3d289765aed762fc82dfb9","tree":"32d2110759997b5365b3c7855bee8fcba8cddad5","base":{"name":"main","commit":"125b73585a2c59dd1dd6dd0ebc687852d81ff2a8"},"source":{"issue":1,"title":"Correct the answer","requester":"maintainer"},"round":{"number":1,"trigger":"label"},"spec":{"goal":"Correct the answer","kind":"fix","origin":"task","done":[{"command":"grep -qx 42 answer"}],"frozen":true},"limits":{"cycles":5,"repeats":2,"seconds":1800,"cost_usd":5,"tokens":5000000},"builder":"command","started":"2026-01-02T07:17:18.782285966Z","ended":"2026-01-02T07:17:19.967073323Z","spend":{"calls":1,"input_tokens":1000,"output_tokens":100,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0015},"cycles":[{"number":1,"commit":"63af387bbd0c6e3b4f3d289765aed762fc82dfb9","tree":"32d2110759997b5365b3c7855bee8fcba8cddad5"}],"kept_cycle":1,"checks":[{"name":"present","command":"test -s answer","base":{"status":"passed","exit":0,"per_test":false,"passed":0,"failed":0,"skipped":0},"head":{"status":"passed","exit":0,"per_test":false,"passed":0,"failed":0,"skipped":0}}],"proofs":[{"criterion":1,"base":{"status":"failed","detail":"exit 1"},"head":{"status":"passed"}}],"findings":[],"impact":{"files":[{"path":"answer","old_mode":"100644","new_mode":"100644","added":1,"deleted":1,"line":1},{"path":"notes","new_mode":"100644","added":1,"deleted":0,"line":1}],"analysed":0},"ci":{"state":"not_run","passed":0,"total":0},"dependencies":[],"permission":{"sandboxed":true,"protected":[".github/**"],"new_dependencies":false},"publication":{"kind":"draft","pushed":1}}',0.0015,1798874240041614714,1,0,1798874238255723162,'verified');
INSERT INTO "runs" VALUES('20270102-071724-wupay4wj',4294967298,3,1,'closed','e1c07a606fcbdddb133218ae5123e1639eaa54ac1728a8bbf73273aa8dcd0ad4',0,'{"repo":{"id":4294967298,"installation":1,"owner":"acme","name":"shop","default_branch":"main","clone_url":"http://127.0.0.1:46015/acme/shop.git"},"issue":{"number":3,"title":"dependabot/docker","body":"","open":true,"labels":null,"updated":"2026-01-02T07:17:21Z"},"base":{"name":"main","commit":"125b73585a2c59dd1dd6dd0ebc687852d81ff2a8"},"fetched":"2026-01-02T07:17:23.694328201Z","label":"autonom","requester":"","bump":{"head":"2c2ba6e7376e3c6d6f234a138af4e76b07afbcd4","policy":"125b73585a2c59dd1dd6dd0ebc687852d81ff2a8","fingerprint":"versions 98261e370c5bdaf0ab0d115adc4d3eaabd0cd9e4b143aeb0a847578baf2099b6","hold_ci":true},"policy":"125b73585a2c59dd1dd6dd0ebc687852d81ff2a8","round":{"number":1,"trigger":"bump"}}','{"version":1,"id":"20270102-071724-wupay4wj","verdict":"needs_review","stop_reason":"done","branch":"autonom/bump-3","commit":"6f5e6d4a4d77296089b9a5530791c5e967681d36","tree":"db0710f136dc761ff0a62563be91326016bd55e7","base":{"name":"main","commit":"125b73585a2c59dd1dd6dd0ebc687852d81ff2a8"},"source":{"issue":3,"title":"dependabot/docker","pull":true},"round":{"number":1,"trigger":"bump"},"spec":{"goal":"Upgrade debian from 11 to 12","kind":"bump","done":[]},"limits":{"cycles":5,"repeats":2,"seconds":1800,"cost_usd":5,"tokens":5000000},"started":"2026-01-02T07:17:24.63729957Z","ended":"2026-01-02T07:17:25.112493113Z","spend":{"calls":0,"input_tokens":0,"output_tokens":0,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0},"cycles":[],"kept_cycle":0,"checks":[{"name":"present","command":"test -s answer","base":{"status":"passed","exit":0,"per_test":false,"passed":0,"failed":0,"skipped":0},"head":{"status":"passed","exit":0,"per_test":false,"passed":0,"failed":0,"skipped":0}}],"proofs":[],"findings":[{"kind":"dependency_not_analysed","severity":"review","file":"Dockerfile","line":1,"symbol":"debian","message":"the code of `debian` 12 was not analysed (only the code of installed Go modules and npm packages is compared). Unknown is not low risk"}],"gaps":["No release notes were found for `debian` 12.","Licences were not compared for `debian` 12.","Retraction or deprecation was not checked for `debian` 12."],"impact":{"files":[{"path":"Dockerfile","old_mode":"100644","new_mode":"100644","added":1,"deleted":1,"line":1}],"analysed":0,"deployment":["Dockerfile"]},"ci":{"state":"not_run","passed":0,"total":0},"dependencies":[{"ecosystem":"docker","name":"debian","from":"11","to":"12","direct":true}],"bump":{"commit":"6f5e6d4a4d77296089b9a5530791c5e967681d36","members":[{"ecosystem":"docker","name":"debian","from":"11","to":"12","direct":true,"file":"Dockerfile","line":1,"analysed":false,"why":"only the code of installed Go modules and npm packages is compared","used":0,"licence":{"known":false,"changed":false},"runtime":{"known":false,"changed":false},"install_script":{"known":false,"changed":false},"retracted":{"status":"not_run"},"deprecated":{"status":"not_run"},"notes":{"versions":["12"],"missing":["12"]}}]},"permission":{"sandboxed":true,"protected":[".github/**"],"new_dependencies":false,"held_ci":true},"publication":{"kind":"draft","pushed":1}}',0.0,1798874245182982181,1,1,1798874244013915578,'needs_review');
INSERT INTO "runs" VALUES('20270102-071728-ezfkl7y7',4294967298,-943616511,1,'closed','',0,'{"repo":{"id":4294967298,"installation":1,"owner":"acme","name":"shop","default_branch":"main","clone_url":"http://127.0.0.1:46015/acme/shop.git"},"issue":{"number":-943616511,"title":"","body":"Correct it.\n\n```autonom\ndone: [{command: grep -qx 42 answer}]\n```","open":false,"labels":null,"updated":"0001-01-01T00:00:00Z"},"base":{"name":"main","commit":"125b73585a2c59dd1dd6dd0ebc687852d81ff2a8"},"fetched":"2026-01-02T07:17:28.304947307Z","label":"autonom","requester":"","policy":"125b73585a2c59dd1dd6dd0ebc687852d81ff2a8","name":"schedule-weekly-20261228-0600","series":"schedule-weekly","round":{"number":1,"trigger":"schedule"}}','{"version":1,"id":"20270102-071728-ezfkl7y7","verdict":"verified","stop_reason":"done","branch":"autonom/schedule-weekly-20261228-0600","commit":"ebe41ee8fc5f15c0224414194f3d6db8251b3bd0","tree":"32d2110759997b5365b3c7855bee8fcba8cddad5","base":{"name":"main","commit":"125b73585a2c59dd1dd6dd0ebc687852d81ff2a8"},"source":{"schedule":"weekly"},"round":{"number":1,"trigger":"schedule"},"spec":{"goal":"Correct it.","kind":"fix","origin":"task","done":[{"command":"grep -qx 42 answer"}],"frozen":true},"limits":{"cycles":5,"repeats":2,"seconds":1800,"cost_usd":5,"tokens":5000000},"builder":"command","started":"2026-01-02T07:17:28.933552661Z","ended":"2026-01-02T07:17:30.649548965Z","spend":{"calls":1,"input_tokens":1000,"output_tokens":100,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0015},"cycles":[{"number":1,"commit":"ebe41ee8fc5f15c0224414194f3d6db8251b3bd0","tree":"32d2110759997b5365b3c7855bee8fcba8cddad5"}],"kept_cycle":1,"checks":[{"name":"present","command":"test -s answer","base":{"status":"passed","exit":0,"per_test":false,"passed":0,"failed":0,"skipped":0},"head":{"status":"passed","exit":0,"per_test":false,"passed":0,"failed":0,"skipped":0}}],"proofs":[{"criterion":1,"base":{"status":"failed","detail":"exit 1"},"head":{"status":"passed"}}],"findings":[],"impact":{"files":[{"path":"answer","old_mode":"100644","new_mode":"100644","added":1,"deleted":1,"line":1},{"path":"notes","new_mode":"100644","added":1,"deleted":0,"line":1}],"analysed":0},"ci":{"state":"not_run","passed":0,"total":0},"dependencies":[],"permission":{"sandboxed":true,"protected":[".github/**"],"new_dependencies":false},"publication":{"kind":"draft","pushed":1}}',0.0015,1798874250677791891,1,1,1798874248305168537,'verified');
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
INSERT INTO "settings" VALUES('swept_at','"2026-01-02T07:17:28.008018752Z"');
CREATE TABLE sweeps (
    repo_id BIGINT PRIMARY KEY,
    sweep   TEXT NOT NULL
);
INSERT INTO "sweeps" VALUES(4294967298,'{"installation":1,"since":"2026-01-02T07:02:17Z","cursor":"2026-01-02T07:17:25Z","etag":"W/\"46e7b061b90b7a6acb8e5cdbba0e61585d7dd35c6068b8b01261a7c8b64f75fd\""}');
CREATE TABLE tasks (
    repo_id  BIGINT NOT NULL,
    issue    INTEGER NOT NULL,
    branch   TEXT NOT NULL DEFAULT '',
    head     TEXT NOT NULL DEFAULT '',
    has_work BOOLEAN NOT NULL DEFAULT FALSE,
    title    TEXT NOT NULL DEFAULT '',
    versions TEXT NOT NULL DEFAULT '',
    yielded  BOOLEAN NOT NULL DEFAULT FALSE, talk TEXT NOT NULL DEFAULT '{}', series TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (repo_id, issue)
);
INSERT INTO "tasks" VALUES(4294967298,1,'autonom/issue-1','63af387bbd0c6e3b4f3d289765aed762fc82dfb9',1,'Correct the answer','',0,'{"pull":2,"tip":"63af387bbd0c6e3b4f3d289765aed762fc82dfb9","pushed":"2026-01-02T07:17:20.752646989Z","opened":"2026-01-02T07:17:20.908385552Z"}','');
INSERT INTO "tasks" VALUES(4294967298,3,'autonom/bump-3','6f5e6d4a4d77296089b9a5530791c5e967681d36',0,'Upgrade debian from 11 to 12','versions 98261e370c5bdaf0ab0d115adc4d3eaabd0cd9e4b143aeb0a847578baf2099b6',0,'{"pull":4,"tip":"6f5e6d4a4d77296089b9a5530791c5e967681d36","pushed":"2026-01-02T07:17:25.873213566Z","heard":{"3":4294967313},"opened":"2026-01-02T07:17:25.960320432Z"}','');
INSERT INTO "tasks" VALUES(4294967298,-943616511,'autonom/schedule-weekly-20261228-0600','ebe41ee8fc5f15c0224414194f3d6db8251b3bd0',1,'Correct it.','',0,'{"pull":5,"tip":"ebe41ee8fc5f15c0224414194f3d6db8251b3bd0","pushed":"2026-01-02T07:17:31.432209749Z","opened":"2026-01-02T07:17:31.58773991Z"}','schedule-weekly');
CREATE TABLE timers (
    name    TEXT PRIMARY KEY,
    repo_id BIGINT NOT NULL,
    event   TEXT NOT NULL,
    due_at  BIGINT NOT NULL
);
INSERT INTO "timers" VALUES('schedule-weekly/4294967298',4294967298,'{"action":"due","repo":{"id":4294967298,"installation":1,"owner":"acme","name":"shop","default_branch":"main","clone_url":"http://127.0.0.1:46015/acme/shop.git"},"issue":{"number":0,"title":"","body":"","open":false,"labels":null,"updated":"0001-01-01T00:00:00Z"},"sender":"","digest":"","schedule":"weekly","cron":"0 6 * * 1","at":"2026-01-04T06:00:00Z"}',1799042400000000000);
INSERT INTO "timers" VALUES('sweep',0,'{"action":"swept","repo":{"id":0,"installation":0,"owner":"","name":"","default_branch":"","clone_url":""},"issue":{"number":0,"title":"","body":"","open":false,"labels":null,"updated":"0001-01-01T00:00:00Z"},"sender":"","digest":""}',1798874268011283530);
CREATE TABLE writes (
    name   TEXT PRIMARY KEY,
    detail TEXT NOT NULL,
    done   BOOLEAN NOT NULL DEFAULT FALSE
, written_at BIGINT NOT NULL DEFAULT 0);
INSERT INTO "writes" VALUES('20270102-071718-on6u5wah/push','autonom/issue-1 63af387bbd0c6e3b4f3d289765aed762fc82dfb9',1,1798874240193151005);
INSERT INTO "writes" VALUES('20270102-071718-on6u5wah/draft','autonom/issue-1',0,1798874240760316404);
INSERT INTO "writes" VALUES('check/4294967298/63af387bbd0c6e3b4f3d289765aed762fc82dfb9','success **Verified at `63af387`.** Criterion 1 fails on main and passes here. No new failures.',1,1798874240908855964);
INSERT INTO "writes" VALUES('20270102-071724-wupay4wj/push','autonom/bump-3 6f5e6d4a4d77296089b9a5530791c5e967681d36',1,1798874245363790294);
INSERT INTO "writes" VALUES('20270102-071724-wupay4wj/draft','autonom/bump-3',0,1798874245873296600);
INSERT INTO "writes" VALUES('20270102-071724-wupay4wj/comment','',0,1798874245960559769);
INSERT INTO "writes" VALUES('check/4294967298/6f5e6d4a4d77296089b9a5530791c5e967681d36','neutral **Needs review at `6f5e6d4`.** 1 finding for a person to judge, starting in `Dockerfile`. No new failures.',1,1798874245980968044);
INSERT INTO "writes" VALUES('20270102-071728-ezfkl7y7/push','autonom/schedule-weekly-20261228-0600 ebe41ee8fc5f15c0224414194f3d6db8251b3bd0',1,1798874250853268137);
INSERT INTO "writes" VALUES('20270102-071728-ezfkl7y7/draft','autonom/schedule-weekly-20261228-0600',0,1798874251432320544);
INSERT INTO "writes" VALUES('check/4294967298/ebe41ee8fc5f15c0224414194f3d6db8251b3bd0','success **Verified at `ebe41ee`.** Criterion 1 fails on main and passes here. No new failures.',1,1798874251590783903);
CREATE INDEX deliveries_pending ON deliveries (subject, received_at) WHERE event IS NOT NULL;
CREATE INDEX deliveries_age ON deliveries (received_at);
CREATE INDEX runs_spend ON runs (repo_id, spent_at);
CREATE INDEX tasks_series ON tasks (repo_id, series) WHERE series <> '';
CREATE INDEX timers_due ON timers (due_at);
CREATE INDEX runs_line ON runs (repo_id, released, state, unasked, queued_at) WHERE state <> 'closed';
CREATE INDEX runs_today ON runs (spent_at);
CREATE INDEX outputs_age ON outputs (saved_at);
CREATE INDEX runs_newest ON runs (queued_at, id);
CREATE INDEX river_notification_created_at_idx ON river_notification (created_at);
CREATE INDEX river_notification_topic_id_idx ON river_notification (topic, id);
CREATE INDEX river_job_kind ON river_job (kind);
CREATE INDEX river_job_state_and_finalized_at_index ON river_job (state, finalized_at) WHERE finalized_at IS NOT NULL;
CREATE INDEX river_job_prioritized_fetching_index ON river_job (state, queue, priority, scheduled_at, id);
CREATE UNIQUE INDEX river_job_unique_idx ON river_job (unique_key)
    WHERE unique_key IS NOT NULL
        AND unique_states IS NOT NULL
        AND CASE state
            WHEN 'available' THEN unique_states & (1 << 0)
            WHEN 'cancelled' THEN unique_states & (1 << 1)
            WHEN 'completed' THEN unique_states & (1 << 2)
            WHEN 'discarded' THEN unique_states & (1 << 3)
            WHEN 'pending'   THEN unique_states & (1 << 4)
            WHEN 'retryable' THEN unique_states & (1 << 5)
            WHEN 'running'   THEN unique_states & (1 << 6)
            WHEN 'scheduled' THEN unique_states & (1 << 7)
            ELSE 0
        END >= 1;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('goose_db_version',5);
INSERT INTO "sqlite_sequence" VALUES('river_job',34);
INSERT INTO "sqlite_sequence" VALUES('river_notification',32);
COMMIT;
