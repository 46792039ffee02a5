"""Every route and command, as a user would call it on a generated site, in an order that works.

A route's line is its method, its path, and any body. After `->` come names for parts of its answer.
"""

SEARCHES = """
POST search/phrase {"text": "red top with a bag"}
POST search/phrase {"text": "tall person in yellow runs in generated-07"}
POST search/phrase {"text": "two people meet then one runs"}
POST search/graph {"graph": {"nodes": {"a": {"action": "runs", "upper": "yellow"}, "b": {}},
    "edges": [{"from": "a", "relation": "near", "to": "b"}]}}
POST search/picture?limit=100 PICTURE
POST search/example {"example": {"track": $track}}
POST search/example {"example": {"track": $track, "right": [$second], "wrong": [$stranger]}}
POST search/route {"route": {"camera": "$camera", "points": [[0.3, 0.3], [0.8, 0.8]]}}
POST search/spot {"spot": {"camera": "$camera", "corners": [[0.5, 0.5], [0.6, 0.6]]}}
POST search/unusual {}
POST search/unusual {"filters": {"cameras": ["$camera"]}}
"""

READS = """
GET health
GET session
GET cameras
GET cameras/$camera
GET cameras/$camera/heat
GET cameras/$camera/spans
GET cameras/$camera/tracks?start=2026-01-01T12:00:00Z&end=2026-01-01T12:10:00Z
GET changed-views
GET in-view
GET lines
GET areas
GET examples
GET search/library
GET people
GET people/$person/journey
GET people/$person/companions
GET tracks/$track/thumbnail
GET proposals
GET follows
GET handoffs
GET layout
GET site
GET site/counts?per=day
GET site/counts?since=$last_day
GET events
GET events?kinds=people_meet&cameras=$camera
GET events?rule=abandoned_object
GET events?person=$person
GET events?since=$last_day&cameras=$camera
GET events/counts?since=$last_day
GET events/counts?per=day&cameras=$camera
GET events/$event/thumbnail
GET rules
GET alerts
GET alerts?state=new&state=snoozed
GET alerts?state=acknowledged
GET alerts/$alert
GET cases
GET cases/1
GET cases/1/exports
GET cases/1/items/1/overlays
GET fleet
GET fleet/cameras
GET fleet/rollouts
GET metrics
GET outlets
GET accounts
GET tokens
GET retention
GET erasures
GET audit
GET audit?action=person.erase
GET audit?text=nowhere
GET audit?until=2026-01-01T12:00:00Z
"""

RECORDING = """
simulate footage --out $work/footage --cameras 2 --people 2 --visits 1 --seconds 1
index $video --camera recorded --start 2026-01-01T12:00:00Z
"""
"""These two commands come first, so that the site has a camera with video."""

OTHER_ROUTES = """
GET cameras/recorded/snapshot
GET cameras/recorded/clip?start=2026-01-01T12:00:00Z&end=2026-01-01T12:00:05Z -> mp4=video.url
GET $mp4
POST search/phrase {"text": "person in recorded"} -> filmed=hits.0.person
GET people/$filmed/film
GET events/counts?per=day
GET audit.csv
GET audit/verification
POST search/rule {"rule": {"watch": {"type": "intrusion", "area": "area 0"}}}
PUT rules/trial {"watch": {"type": "intrusion", "area": "area 0"}}
DELETE rules/trial
POST alerts/$alert/acknowledge {}
POST alerts/$alert/follow {} -> follow=follow
DELETE follows/$follow
POST follows {"person": $person}
POST people/5/merge {"other": 15}
POST people/$person/reject {"track": $second}
POST proposals/1/approve {}
POST proposals/2/decline {}
POST areas/trial {"camera": "$camera", "corners": [[0, 0], [1, 1]]}
DELETE areas/trial
POST examples/trial {"track": $track}
DELETE examples/trial
PUT cameras/$camera/options {"rate_hz": 4}
PUT cameras/$camera/drawn/lines/trial {"camera": "$camera", "points": [[0, 0], [1, 1]]}
DELETE cameras/$camera/drawn/lines/trial
PUT site/plan PICTURE
GET site/plan
PATCH site/places {"$camera": [0.5, 0.5]}
DELETE site/plan
POST cases {"name": "trial"} -> case=id
POST cases/$case/items {"person": $person} -> item=items.0.id
GET cases/$case/items/$item/thumbnail
POST cases/$case/notes {"text": "trial"}
DELETE cases/$case/notes/1
PUT cases/$case/hold {}
DELETE cases/$case/hold
POST cases/$case/exports {"clips": false}
GET cases/$case/exports/1
DELETE cases/$case/exports/1
DELETE cases/$case/items/$item
PATCH cases/$case {"closed": true}
DELETE cases/$case
POST erasures/preview {"person": $person}
POST erasures {"tracks": [$stranger]}
GET erasures/1
POST retention/preview {"days": 1}
PUT retention {"days": 3649}
POST retention/trust-clock {}
PUT layout/rules {"origin": "$camera", "destination": "generated-07", "median_s": 30}
DELETE layout/rules?origin=$camera&destination=generated-07
POST fleet/invitations {"box": "trial", "cameras": ["trial"]}
POST fleet/revocations {"box": "trial"}
PUT policies {"second_person": false}
POST tokens {"name": "trial"} -> token=token.id
DELETE tokens/$token
POST accounts/invitations {"name": "guard-2"}
POST accounts/guard-2/link {} -> link=path
POST accounts {"name": "guard-3", "password": "$password"}
PATCH accounts/guard-3 {"role": "investigator"}
PUT accounts/guard-3/password {"new": "$password"}
DELETE accounts/guard-3
PUT session/password {"new": "$password"}
GET $link
POST login {"name": "admin", "password": "$password"}
POST logout {}
"""

COMMANDS = """
--help
search "red top with a bag"
search --like $picture
search --unusual
search --route "0.3,0.3 0.8,0.8" --camera $camera
search --track $track --save trial
queries examples
queries forget trial
queries library
queries schema
areas add trial "0,0 1,1" --camera $camera
areas list
areas remove trial
events
events --per day --camera $camera
rules try $work/rule.toml
rules add trial $work/rule.toml
rules list
rules show trial
rules disarm trial
rules arm trial
rules remove trial
alerts list
alerts reopen $alert
alerts snooze $alert
alerts acknowledge $alert
alerts dismiss $alert --why trial
people list
people journey $person
people companions $person
people confirm 8 $track
people split 8 $track
people reject 6 $second
people merge 7 17
people proposals
people approve 3
people decline 4
layout show
layout add $camera generated-07 --seconds 30
layout forbid $camera generated-07
layout forget $camera generated-07
cameras set $camera $work/options.toml
cameras door $camera trial "0,0 1,1"
cases list
cases create trial
cases add 1 --person $person
cases show 1
cases hold 1
cases export 1 --out $work/case.zip
cases release 1
cases change 1 --close
fleet list
fleet invite trial --camera trial
fleet revoke trial
fleet key $work/signing.key
fleet rollouts status
central enrol $key --camera enrolled
central login
edge key
accounts add guard-3
accounts list
accounts change guard-3 --role investigator
accounts password guard-3
tokens add guard-3 trial
tokens list
tokens revoke $next_token
accounts remove guard-3
accounts policies
audit list
audit verify
retention show
retention set --days 3650
retention apply
erase --track $second --yes
erasures
import $work/imported.txt --fps 5 --size 640x480
models embed $work --out $work/vectors.npz
backup $work/backup
restore $work/backup --replace
"""

UNTIMED = {
    "it runs until it is stopped, and other suites time it": """
        run, demo, central run, edge run, people follow, GET notices, bench""",
    "it needs a box, a camera or a machine to set up": """
        discover, provision, doctor, bundle, central install, edge join, fleet push,
        fleet rollouts halt, fleet rollouts resume, fleet rollouts roll-back, cameras accept,
        POST fleet/rollouts/{rollout}/{action}, POST cameras/{camera}/accept-view""",
    "it needs a model or a data set, whose size sets its time": """
        models add, models adapt, models evaluate, models train, models train-encounters,
        models export, models label""",
    "it needs a broker or a webhook": """
        GET outlets/{name}/rejected, POST outlets/{name}/test, POST outlets/{name}/retry""",
    "it needs other work to be under way or just done": """
        DELETE search/{ticket}, GET cases/{case}/exports/{export}/zip""",
    "it writes a row for each frame of each track, which is gigabytes here": "export",
}
