-- A store as release 0.1.0 wrote it. Never regenerate it: every later release must open it.
BEGIN TRANSACTION;
CREATE TABLE history (time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, provenance TEXT NOT NULL);
INSERT INTO "history" VALUES('2027-01-04 12:22:34','{"seed": 3, "budget": 60, "maximize": false, "time_limit": null, "instances": 2, "replicates": 2, "versions": {"pyspot": "0.1.0", "Python": "3.12.15", "NumPy": "2.5.4"}, "declared_unchanged": []}');
CREATE TABLE members (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, levels TEXT NOT NULL,
    description TEXT NOT NULL, fingerprint TEXT NOT NULL, UNIQUE (kind, name));
INSERT INTO "members" VALUES(1,'algorithm','ES(mu=2)','{"mu": "2"}','ES(mu=2)','66f9c7f7eac9e4c85a984b20645b68fae4d777808a0674c17c0c991266787b8d');
INSERT INTO "members" VALUES(2,'algorithm','ES(mu=4)','{"mu": "4"}','ES(mu=4)','261223ef728c1e38e947fae657f39b1b23ae223adf72b5af08280eaf6fe6c828');
INSERT INTO "members" VALUES(3,'instance','1','{}','GaussianLandscapes(dimension=2, peaks=10, ratio=0.8, height=100.0, lower=-5.0, upper=5.0)','532e797ee36e7b9f3a0a9e5c8fda9437e0a69711679a78e86b1f9fcd404cbfb7');
INSERT INTO "members" VALUES(4,'instance','2','{}','GaussianLandscapes(dimension=2, peaks=10, ratio=0.8, height=100.0, lower=-5.0, upper=5.0)','532e797ee36e7b9f3a0a9e5c8fda9437e0a69711679a78e86b1f9fcd404cbfb7');
CREATE TABLE runs (
    algorithm INTEGER NOT NULL REFERENCES members, instance INTEGER NOT NULL REFERENCES members,
    replicate INTEGER NOT NULL, seed INTEGER NOT NULL, value REAL, evaluations INTEGER,
    status TEXT NOT NULL, message TEXT NOT NULL, seconds REAL NOT NULL,
    PRIMARY KEY (replicate, instance, algorithm)) WITHOUT ROWID;
INSERT INTO "runs" VALUES(1,3,1,8712185625056336329,5.8031618461236016,60,'ok','',0.0036600459998226143);
INSERT INTO "runs" VALUES(2,3,1,211096142389967386,0.053523548396924872,60,'ok','',0.0015982940003596013);
INSERT INTO "runs" VALUES(1,4,1,2153532039966363897,0.0025204017555987592,60,'ok','',0.0014777016664690261);
INSERT INTO "runs" VALUES(2,4,1,6000287070526772881,1.4794924453025202,60,'ok','',0.0014777016664690261);
INSERT INTO "runs" VALUES(1,3,2,5819799322643279204,6.2095852675098717,60,'ok','',0.0014777016664690261);
INSERT INTO "runs" VALUES(2,3,2,4775362824083450916,0.18615450419941523,60,'ok','',0.0016214785000556731);
INSERT INTO "runs" VALUES(1,4,2,7111831270731985276,27.422865361275495,60,'ok','',0.0016214785000556731);
INSERT INTO "runs" VALUES(2,4,2,5536734912368886617,5.0918478891672763,60,'ok','',0.0018656610000107321);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('seed','3');
INSERT INTO "settings" VALUES('budget','60');
INSERT INTO "settings" VALUES('maximize','false');
INSERT INTO "settings" VALUES('time_limit','null');
COMMIT;
PRAGMA application_id = 1397772116;
PRAGMA user_version = 1;
