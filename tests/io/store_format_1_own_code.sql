-- A store as release 0.1.0 wrote it for the study in test_store.py. Never regenerate it.
BEGIN TRANSACTION;
CREATE TABLE history (time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, provenance TEXT NOT NULL);
INSERT INTO "history" VALUES('2027-01-04 16:43:23','{"seed": 0, "budget": null, "maximize": false, "time_limit": null, "instances": 3, "replicates": 1, "versions": {"pyspot": "0.1.0", "Python": "3.12.15", "NumPy": "2.5.4"}, "declared_unchanged": []}');
CREATE TABLE members (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, levels TEXT NOT NULL,
    description TEXT NOT NULL, fingerprint TEXT NOT NULL, UNIQUE (kind, name));
INSERT INTO "members" VALUES(1,'algorithm','solve(shift=0)','{"shift": "0"}','partial','eb65089a224f196ac13c4439123ab454e41bea214e4f606c90e65b400bc707d9');
INSERT INTO "members" VALUES(2,'algorithm','solve(shift=1)','{"shift": "1"}','partial','665f3aff738032921c114029ed4fe32d27a1061ae996ce2420f23f44c4b08472');
INSERT INTO "members" VALUES(3,'algorithm','sh','{}','sh','a1a5d3aaf287e7f00788ba4614ba20e6be7065dc4076273a2ce5a019edaade2b');
INSERT INTO "members" VALUES(4,'instance','2.txt','{}','pool','e89aea774e40e76fc58d0e4a5b2bf813a9e39a3c37a77ebfdc7bdc3e50697cf0');
INSERT INTO "members" VALUES(5,'instance','3.txt','{}','pool','1d0c14281557a414806692ce142a8ad44077c9a7389e534e8ad8ec8a65b715f1');
INSERT INTO "members" VALUES(6,'instance','4.txt','{}','pool','eaf6e794ce2ebca09dd92ea8791cb517c304a9a9433f19be3f1fb55d23379dcb');
CREATE TABLE runs (
    algorithm INTEGER NOT NULL REFERENCES members, instance INTEGER NOT NULL REFERENCES members,
    replicate INTEGER NOT NULL, seed INTEGER NOT NULL, value REAL, evaluations INTEGER,
    status TEXT NOT NULL, message TEXT NOT NULL, seconds REAL NOT NULL,
    PRIMARY KEY (replicate, instance, algorithm)) WITHOUT ROWID;
INSERT INTO "runs" VALUES(1,4,1,2016749450713820092,4.0,X'0500000000000000','ok','',0.00060474300016721827);
INSERT INTO "runs" VALUES(2,4,1,8817438689148239773,5.0,X'0500000000000000','ok','',0.00023468000017601298);
INSERT INTO "runs" VALUES(3,4,1,7551263863523971939,2.0,NULL,'ok','',0.003223109999908047);
INSERT INTO "runs" VALUES(1,5,1,82723615797047195,9.0e+999,NULL,'ok','',0.00029057299980195239);
INSERT INTO "runs" VALUES(2,5,1,646364353647505165,9.0e+999,NULL,'ok','',0.00016917199991439702);
INSERT INTO "runs" VALUES(3,5,1,7336266472420496442,3.0,NULL,'ok','',0.0048257109997393854);
INSERT INTO "runs" VALUES(1,6,1,3963338825377893368,8.0,X'0500000000000000','ok','',0.000148582000292663);
INSERT INTO "runs" VALUES(2,6,1,3998206559286413960,9.0,X'0500000000000000','ok','',0.00011952900013056933);
INSERT INTO "runs" VALUES(3,6,1,3028577060922028752,4.0,NULL,'ok','',0.0024100049995468);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('seed','0');
INSERT INTO "settings" VALUES('budget','null');
INSERT INTO "settings" VALUES('maximize','false');
INSERT INTO "settings" VALUES('time_limit','null');
COMMIT;
PRAGMA application_id = 1397772116;
PRAGMA user_version = 1;
