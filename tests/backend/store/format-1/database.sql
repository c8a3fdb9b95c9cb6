BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE annotations (
	project TEXT NOT NULL, 
	id BIGINT NOT NULL, 
	task_id BIGINT, 
	result JSON, 
	annotator BIGINT, 
	ground_truth BOOLEAN NOT NULL, 
	skipped BOOLEAN NOT NULL, 
	unchecked BOOLEAN NOT NULL, 
	submitted BOOLEAN NOT NULL, 
	offered JSON, 
	suggested JSON, 
	suggested_by BIGINT, 
	edits JSON, 
	updated_at DOUBLE NOT NULL, 
	stored_at DOUBLE NOT NULL, 
	deleted BOOLEAN NOT NULL, 
	PRIMARY KEY (project, id), 
	FOREIGN KEY(project, task_id) REFERENCES tasks (project, id) ON DELETE CASCADE, 
	FOREIGN KEY(project) REFERENCES projects ("key") ON DELETE CASCADE
);
INSERT INTO "annotations" VALUES('1.1798172343',1,1,'[{"from_name": "label", "id": "4-17", "to_name": "text", "type": "labels", "value": {"end": 17, "labels": ["Organisation"], "start": 4}}, {"from_name": "label", "id": "12-17", "to_name": "text", "type": "labels", "value": {"end": 17, "labels": ["Place"], "start": 12}}]',1,0,0,0,1,'{"text": {"Place": "Place", "Organisation": "Organisation", "Facility": "Facility", "Event": "Event"}}',NULL,NULL,NULL,1798172343.25,1.79820067359406900401e+09,0);
INSERT INTO "annotations" VALUES('1.1798172343',2,2,'[{"from_name": "label", "id": "11-16", "to_name": "text", "type": "labels", "value": {"end": 16, "labels": ["Place"], "start": 11}}]',1,0,0,0,1,'{"text": {"Place": "Place", "Organisation": "Organisation", "Facility": "Facility", "Event": "Event"}}',NULL,NULL,NULL,1798172343.25,1.79820067360962796212e+09,0);
INSERT INTO "annotations" VALUES('1.1798172343',3,3,'[{"from_name": "label", "id": "22-27", "to_name": "text", "type": "labels", "value": {"end": 27, "labels": ["Place"], "start": 22}}, {"from_name": "label", "id": "22-35", "to_name": "text", "type": "labels", "value": {"end": 35, "labels": ["Organisation"], "start": 22}}]',1,0,0,0,1,'{"text": {"Place": "Place", "Organisation": "Organisation", "Facility": "Facility", "Event": "Event"}}',NULL,NULL,NULL,1798172343.25,1.79820067362100625041e+09,0);
INSERT INTO "annotations" VALUES('1.1798172343',4,4,'[{"from_name": "label", "id": "13-18", "to_name": "text", "type": "labels", "value": {"end": 18, "labels": ["Place"], "start": 13}}, {"from_name": "label", "id": "27-33", "to_name": "text", "type": "labels", "value": {"end": 33, "labels": ["Organisation"], "start": 27}}]',1,0,0,0,1,'{"text": {"Place": "Place", "Organisation": "Organisation", "Facility": "Facility", "Event": "Event"}}',NULL,NULL,NULL,1798172343.25,1.79820067363172602648e+09,0);
INSERT INTO "annotations" VALUES('1.1798172343',5,5,'[{"from_name": "label", "id": "4-16", "to_name": "text", "type": "labels", "value": {"end": 16, "labels": ["Organisation"], "start": 4}}, {"from_name": "label", "id": "12-16", "to_name": "text", "type": "labels", "value": {"end": 16, "labels": ["Place"], "start": 12}}]',1,0,0,0,1,'{"text": {"Place": "Place", "Organisation": "Organisation", "Facility": "Facility", "Event": "Event"}}',NULL,NULL,NULL,1798172343.25,1.79820067364305162431e+09,0);
INSERT INTO "annotations" VALUES('1.1798172343',6,6,'[{"from_name": "label", "id": "11-15", "to_name": "text", "type": "labels", "value": {"end": 15, "labels": ["Place"], "start": 11}}]',1,0,0,0,1,'{"text": {"Place": "Place", "Organisation": "Organisation", "Facility": "Facility", "Event": "Event"}}',NULL,NULL,NULL,1798172343.25,1.79820067365326023102e+09,0);
INSERT INTO "annotations" VALUES('1.1798172343',7,7,'[{"from_name": "label", "id": "22-26", "to_name": "text", "type": "labels", "value": {"end": 26, "labels": ["Place"], "start": 22}}, {"from_name": "label", "id": "22-34", "to_name": "text", "type": "labels", "value": {"end": 34, "labels": ["Organisation"], "start": 22}}]',1,0,0,0,1,'{"text": {"Place": "Place", "Organisation": "Organisation", "Facility": "Facility", "Event": "Event"}}',NULL,NULL,NULL,1798172343.25,1.79820067366299629206e+09,0);
INSERT INTO "annotations" VALUES('1.1798172343',8,8,'[{"from_name": "label", "id": "13-17", "to_name": "text", "type": "labels", "value": {"end": 17, "labels": ["Place"], "start": 13}}, {"from_name": "label", "id": "26-32", "to_name": "text", "type": "labels", "value": {"end": 32, "labels": ["Organisation"], "start": 26}}]',2,0,0,0,1,'{"text": {"Place": "Place", "Organisation": "Organisation", "Facility": "Facility", "Event": "Event"}}','[["text", 13, 17, "Place"], ["text", 26, 32, "Organisation"]]',1,'{"Organisation": [1, 0, 0, 0, 0], "Place": [1, 0, 0, 0, 0]}',1798172343.25,1.79820068111557340622e+09,0);
INSERT INTO "annotations" VALUES('1.1798172343',9,9,'[{"from_name": "label", "id": "4-17", "to_name": "text", "type": "labels", "value": {"end": 17, "labels": ["Organisation"], "start": 4}}, {"from_name": "label", "id": "12-17", "to_name": "text", "type": "labels", "value": {"end": 17, "labels": ["Place"], "start": 12}}]',1,0,1,0,1,'{"text": {"Place": "Place", "Organisation": "Organisation", "Facility": "Facility", "Event": "Event"}}',NULL,NULL,NULL,1798172343.25,1.79820068112637925145e+09,0);
CREATE TABLE jobs (
	project TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	due_at DOUBLE, 
	deadline DOUBLE, 
	queued_until DOUBLE NOT NULL, 
	lease TEXT, 
	lease_until DOUBLE NOT NULL, 
	failures BIGINT NOT NULL, 
	message TEXT, 
	progress JSON, 
	PRIMARY KEY (project, kind), 
	FOREIGN KEY(project) REFERENCES projects ("key") ON DELETE CASCADE
);
INSERT INTO "jobs" VALUES('1.1798172343','sync',1.79820068113741159433e+09,1.79820068113741159433e+09,0.0,NULL,0.0,0,'Learning from webhooks only: set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY to fetch earlier or missed annotations',NULL);
INSERT INTO "jobs" VALUES('1.1798172343','train',1.79820068411995816226e+09,1.79820071111995816236e+09,0.0,NULL,0.0,0,NULL,'null');
INSERT INTO "jobs" VALUES('1.1798172343','rank',NULL,NULL,0.0,NULL,0.0,0,NULL,NULL);
INSERT INTO "jobs" VALUES('1.1798172343','fill',NULL,NULL,0.0,NULL,0.0,0,NULL,NULL);
CREATE TABLE projects (
	"key" TEXT NOT NULL, 
	title TEXT NOT NULL, 
	label_config TEXT NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	version BIGINT NOT NULL, 
	synced_at DOUBLE, 
	options TEXT NOT NULL, 
	sampling TEXT, 
	phrases JSON NOT NULL, 
	pinned BOOLEAN NOT NULL, 
	revision BIGINT NOT NULL, 
	changes BIGINT NOT NULL, 
	queue JSON NOT NULL, 
	sample_from BIGINT NOT NULL, 
	synced_labels JSON, 
	full_sync_due_at DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "projects" VALUES('1.1798172343','Project 1','<View>
  <Labels name="label" toName="text">
    <Label value="Place" background="#2e9e4f"/>
    <Label value="Organisation" background="#2f6fde"/>
    <Label value="Facility" background="#e08a00"/>
    <Label value="Event" background="#b03ad1"/>
  </Labels>
  <Text name="text" value="$text" granularity="word" showLabels="true"/>
  <Style>
    .lsf-htx-richtext { font-size: 17px; line-height: 3 }
    .htx-highlight { padding: 8px 3px; border-radius: 5px }
    .htx-highlight .htx-highlight { padding: 2px 3px }
  </Style>
</View>',1798172343.25,1,NULL,'{"label_map": {"Town": "Place"}}',NULL,'{"Cape Town": ["Place"]}',0,11,1,'[]',0,NULL,1.79820067367154192922e+09);
CREATE TABLE suggestions (
	project TEXT NOT NULL, 
	id BIGINT NOT NULL, 
	version BIGINT NOT NULL, 
	regions JSON NOT NULL, 
	source TEXT NOT NULL, 
	made_at DOUBLE NOT NULL, 
	PRIMARY KEY (project, id), 
	FOREIGN KEY(project) REFERENCES projects ("key") ON DELETE CASCADE
);
INSERT INTO "suggestions" VALUES('1.1798172343',8,1,'[["text", 13, 17, "Place"], ["text", 26, 32, "Organisation"]]','live',1.79820068110718727111e+09);
CREATE TABLE tasks (
	project TEXT NOT NULL, 
	id BIGINT NOT NULL, 
	data JSON, 
	files JSON, 
	forgotten BOOLEAN NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	stored_at DOUBLE NOT NULL, 
	deleted BOOLEAN NOT NULL, 
	PRIMARY KEY (project, id), 
	FOREIGN KEY(project) REFERENCES projects ("key") ON DELETE CASCADE
);
INSERT INTO "tasks" VALUES('1.1798172343',1,'{"text": "The Bank of Paris opened today."}','null',0,1798172343.25,1.79820067359406900401e+09,0);
INSERT INTO "tasks" VALUES('1.1798172343',2,'{"text": "We flew to Paris last week."}','null',0,1798172343.25,1.79820067360962796212e+09,0);
INSERT INTO "tasks" VALUES('1.1798172343',3,'{"text": "Prices rose, said the Paris Council."}','null',0,1798172343.25,1.79820067362100625041e+09,0);
INSERT INTO "tasks" VALUES('1.1798172343',4,'{"text": "It rained in Paris and the Museum closed."}','null',0,1798172343.25,1.79820067363172602648e+09,0);
INSERT INTO "tasks" VALUES('1.1798172343',5,'{"text": "The Bank of Rome opened today."}','null',0,1798172343.25,1.79820067364305162431e+09,0);
INSERT INTO "tasks" VALUES('1.1798172343',6,'{"text": "We flew to Rome last week."}','null',0,1798172343.25,1.79820067365326023102e+09,0);
INSERT INTO "tasks" VALUES('1.1798172343',7,'{"text": "Prices rose, said the Rome Council."}','null',0,1798172343.25,1.79820067366299629206e+09,0);
INSERT INTO "tasks" VALUES('1.1798172343',8,'{"text": "It rained in Rome and the Museum closed."}','null',0,1798172343.25,1.79820068111557340622e+09,0);
INSERT INTO "tasks" VALUES('1.1798172343',9,'{"text": "The Bank of Paris opened today."}','null',0,1798172343.25,1.79820068112637925145e+09,0);
INSERT INTO "tasks" VALUES('1.1798172343',10,'null','null',0,0.0,1.7982006811329135895e+09,1);
CREATE TABLE versions (
	project TEXT NOT NULL, 
	number BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	documents BIGINT NOT NULL, 
	spans BIGINT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	warnings JSON NOT NULL, 
	waiting BIGINT NOT NULL, 
	decision TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	scores JSON, 
	policy JSON NOT NULL, 
	lineage JSON NOT NULL, 
	slips JSON NOT NULL, 
	withdrawn BOOLEAN NOT NULL, 
	pruned BOOLEAN NOT NULL, 
	PRIMARY KEY (project, number), 
	FOREIGN KEY(project) REFERENCES projects ("key") ON DELETE CASCADE
);
INSERT INTO "versions" VALUES('1.1798172343',1,1.79820068101474642751e+09,7,12,7.29326758100069127976e+00,'[]',0,'unjudged','there is no earlier model to compare it with','null','{"threshold": 0.6, "thresholds": {}, "memory_weight": 0.35, "crossing": false}','{"learned": {"7/text": "d9481cf8", "6/text": "d8aec04d", "5/text": "af5ba718", "4/text": "ccf682bc", "3/text": "f3800c36", "2/text": "a5eeced7", "1/text": "5567b250"}, "first_words": 44}','[]',0,0);
CREATE TABLE workers (
	name TEXT NOT NULL, 
	jobs TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
CREATE INDEX annotations_by_task ON annotations (project, task_id);
COMMIT;
