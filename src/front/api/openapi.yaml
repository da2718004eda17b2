# Served as /api/openapi.json. tests/e2e/test_access.py checks it against the running server.
openapi: 3.1.0
info:
  title: Joust
  version: 0.1.0
  description: >-
    Submit chat models, chat with them, and rate them in blind battles. The routes under /api follow
    Chaiverse's. An admin key may do whatever another may. A value that is not known yet is null.
    A key shows more on a public route if it may see a private submission. On a private server,
    every route but /api/health needs one.
  license: {name: Apache 2.0, identifier: Apache-2.0}
servers: [{url: /}]
security: [{key: []}]

paths:
  # The server.
  /api/health:
    get:
      operationId: getHealth
      tags: [Server]
      summary: Whether the server is up, and what is wrong with it
      security: []
      responses:
        "200":
          description: It is up. With any problem its status is `degraded`.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: {enum: [ok, degraded]}
                  problems:
                    type: array
                    items:
                      type: object
                      required: [problem, message]
                      properties:
                        problem: {enum: [database, disk, artifacts, models, no_model]}
                        message: {type: string}
        default: &error {$ref: "#/components/responses/Error"}
  /api/openapi.json:
    get:
      operationId: getOpenApi
      tags: [Server]
      summary: This description
      security: []
      responses:
        "200": {description: OpenAPI 3.1., content: {application/json: {schema: {type: object}}}}
        default: *error
  /metrics:
    get:
      operationId: getMetrics
      tags: [Server]
      summary: Prometheus metrics
      description: It needs an admin key if the setting `metrics` is `admin`.
      security: [{}, {key: []}]
      responses:
        "200": {description: The text format., content: {text/plain: {schema: {type: string}}}}
        default: *error

  # Submissions.
  /api/models/submit:
    post:
      operationId: submit
      tags: [Submissions]
      summary: Submit a model, with a developer key
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Settings", required: [model_repo]}
      responses: &submitted
        "200":
          description: It is pending.
          content:
            application/json:
              schema:
                type: object
                required: [submission_id]
                properties: {submission_id: {type: string}}
        default: *error
  /api/models/submit_blend:
    post:
      operationId: submitBlend
      tags: [Submissions]
      summary: Blend your own deployed submissions
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [submissions]
              properties:
                submissions:
                  {type: array, minItems: 2, maxItems: 32, uniqueItems: true, items: {type: string}}
                model_name: {type: string}
                private: {type: boolean}
                readers: &strings {type: array, items: {type: string}}
      responses: *submitted
  /api/models/submit_function:
    post:
      operationId: submitFunction
      tags: [Submissions]
      summary: Always refused, as Python source is never run
      responses: {default: *error}
  /api/models:
    get:
      operationId: listSubmissions
      tags: [Submissions]
      summary: Your own submissions
      parameters: &paging
        - &limit
          name: limit
          in: query
          description: >-
            Asks for a page of so many, in the order of their ids. While there are more, the header
            `Link` has the address of the next page.
          schema: {type: integer, minimum: 1, maximum: 1000}
        - &cursor {name: cursor, in: query, description: The id to start after., schema: {type: string}}
      responses: &statuses
        "200":
          description: The status of each, by id.
          content:
            application/json:
              schema: {type: object, additionalProperties: {$ref: "#/components/schemas/Status"}}
        default: *error
  /api/models/:
    get:
      operationId: listSubmissionsWithSlash
      tags: [Submissions]
      summary: The same, as Chaiverse's client spells it
      parameters: *paging
      responses: *statuses
  /api/models/{id}:
    parameters: &id [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getSubmission
      tags: [Submissions]
      summary: The record and the log, for the owner
      responses:
        "200":
          description: The record.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Record", required: [logs]}}
        default: *error
  /api/models/{id}/resubmit:
    parameters: *id
    post:
      operationId: resubmit
      tags: [Submissions]
      summary: Submit it again with changes, for the owner
      requestBody:
        content:
          application/json:
            schema: {type: object, description: A JSON merge patch of its settings.}
      responses: *submitted
  /api/models/{id}/flagged:
    parameters: *id
    get:
      operationId: getFlagged
      tags: [Submissions]
      summary: The replies that the guard found unsafe, for the owner
      responses:
        "200":
          description: Worst first.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [conversation, reply, unsafe, label]
                  properties:
                    conversation: {$ref: "#/components/schemas/Chat"}
                    reply: {type: string}
                    unsafe: {type: number, minimum: 0, maximum: 1}
                    label: {type: string}
        default: *error

  # Actions, for the owner. GET is for Chaiverse's client: it takes only a bearer key, and no HEAD.
  /api/models/{id}/audience:
    parameters: *id
    post:
      operationId: setAudience
      tags: [Submissions]
      summary: Make your submission private or public, and name its readers
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [private]
              properties: {private: {type: boolean}, readers: *strings}
      responses:
        "200":
          description: Who may see it now.
          content:
            application/json:
              schema:
                type: object
                properties:
                  {submission_id: {type: string}, private: {type: boolean}, readers: *strings}
        default: *error
  /api/models/{id}/weights:
    parameters: *id
    get:
      operationId: getWeights
      tags: [Submissions]
      summary: The GGUF file of your submission, or its safetensors file if it runs on vLLM
      responses:
        "200":
          description: The file, as a stream.
          content: {application/octet-stream: {schema: {type: string}}}
        default: *error
  /api/models/{id}/source:
    parameters: *id
    get:
      operationId: getSource
      tags: [Submissions]
      summary: What your submission was converted from, at its commit
      responses:
        "200":
          description: Both as `joust convert` takes them.
          content:
            application/json:
              schema:
                type: object
                required: [source, base]
                properties:
                  source: {type: string}
                  base: {type: [string, "null"], description: An adapter's.}
        default: *error
  /api/models/{id}/evidence:
    parameters: *id
    get:
      operationId: getEvidence
      tags: [Ratings]
      summary: How a submission stands, and which flaws of its replies go with its losses
      security: []
      responses:
        "200":
          description: Figures, and no texts.
          content: {application/json: {schema: {$ref: "#/components/schemas/Evidence"}}}
        default: *error
  /api/models/{id}/deactivate:
    parameters: *id
    summary: Stop serving it
    post:
      operationId: deactivate
      tags: [Actions]
      responses: &acted
        "200":
          description: Its new status. An action that has already had its effect does nothing.
          content:
            application/json:
              schema:
                type: object
                required: [submission_id, status]
                properties:
                  submission_id: {type: string}
                  status: {$ref: "#/components/schemas/Status"}
        default: *error
    get: {operationId: deactivateByGet, tags: [Actions], responses: *acted}
  /api/models/{id}/redeploy:
    parameters: *id
    summary: Serve it again
    post: {operationId: redeploy, tags: [Actions], responses: *acted}
    get: {operationId: redeployByGet, tags: [Actions], responses: *acted}
  /api/models/{id}/teardown:
    parameters: *id
    summary: Remove its files for good
    post: {operationId: teardown, tags: [Actions], responses: *acted}
    get: {operationId: teardownByGet, tags: [Actions], responses: *acted}
  /api/models/{id}/delete:
    parameters: *id
    post:
      operationId: deleteSubmission
      tags: [Actions]
      summary: Remove the record and the log of one that has ended without ever serving
      responses:
        "200":
          description: It is gone, and its id is not given out again.
          content:
            application/json:
              schema:
                type: object
                required: [submission_id, status]
                properties: {submission_id: {type: string}, status: {const: deleted}}
        default: *error
  /api/models/{id}/evaluate:
    parameters: *id
    summary: Resume its evaluation
    post: {operationId: evaluate, tags: [Actions], responses: *acted}
    get: {operationId: evaluateByGet, tags: [Actions], responses: *acted}
  /api/models/{id}/reevaluate:
    parameters: *id
    summary: Evaluate it anew
    post: {operationId: reevaluate, tags: [Actions], responses: *acted}
    get: {operationId: reevaluateByGet, tags: [Actions], responses: *acted}
  /api/models/{id}/cancel:
    parameters: *id
    summary: Cancel its evaluation
    post: {operationId: cancel, tags: [Actions], responses: *acted}
    get: {operationId: cancelByGet, tags: [Actions], responses: *acted}

  # Chats.
  /api/models/{id}/chat:
    parameters: *id
    post:
      operationId: chat
      tags: [Chats]
      summary: One reply of a submission, with any key
      requestBody: &chat
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Chat"}}}
      responses: &replied
        "200":
          description: The best reply, and all candidates.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reply"}}}
        default: *error
  /api/replies/{id}/feedback:
    parameters: *id
    post:
      operationId: giveFeedback
      tags: [Chats]
      summary: Add feedback to a reply, with the app key that asked for it
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Feedback"}}}
      responses:
        "200":
          description: All of the reply's feedback.
          content: {application/json: {schema: {$ref: "#/components/schemas/Feedback"}}}
        default: *error
  /api/feedback/{id}:
    parameters: *id
    get:
      operationId: getFeedback
      tags: [Chats]
      summary: A submission's feedback, for the owner
      responses:
        "200":
          description: The counts, and the latest 1,000 items.
          content:
            application/json:
              schema:
                type: object
                required: [feedback, thumbs_up, thumbs_down]
                properties:
                  feedback:
                    type: object
                    additionalProperties: {$ref: "#/components/schemas/FeedbackItem"}
                  thumbs_up: {type: integer}
                  thumbs_down: {type: integer}
        default: *error

  # OpenAI's API.
  /v1/chat/completions:
    post:
      operationId: createChatCompletion
      tags: [OpenAI]
      summary: A chat completion, with any key
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CompletionRequest"}}}
      responses:
        "200":
          description: The completion, or with `stream` its chunks and then `[DONE]`.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Completion"}}
            text/event-stream: {schema: {type: string}}
        default: &openai_error {$ref: "#/components/responses/OpenAiError"}
  /v1/completions:
    post:
      operationId: createCompletion
      tags: [OpenAI]
      summary: Continue raw prompts, with any key
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TextCompletionRequest"}}}
      responses:
        "200":
          description: The completion, or with `stream` its chunks and then `[DONE]`.
          content:
            application/json: {schema: {$ref: "#/components/schemas/TextCompletion"}}
            text/event-stream: {schema: {type: string}}
        default: *openai_error
  /v1/models:
    get:
      operationId: listModels
      tags: [OpenAI]
      summary: The names that the key can chat with
      responses:
        "200":
          description: The champion, serving submissions and running experiments.
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties:
                  object: {const: list}
                  data: {type: array, items: {$ref: "#/components/schemas/ModelCard"}}
        default: *openai_error
  /v1/models/{id}:
    parameters: *id
    get:
      operationId: getModel
      tags: [OpenAI]
      summary: One of them
      responses:
        "200":
          description: It can be chatted with.
          content: {application/json: {schema: {$ref: "#/components/schemas/ModelCard"}}}
        default: *openai_error

  # Battles.
  /api/battles:
    post:
      operationId: startBattle
      tags: [Battles]
      summary: Two unnamed replies, with an app key
      description: The body may name a `pool` or a `pair` of submissions.
      requestBody: *chat
      responses: &battle
        "200":
          description: Both have replied.
          content:
            application/json:
              schema:
                type: object
                required: [battle_id, a, b]
                properties:
                  battle_id: {type: string}
                  a: &side {type: object, required: [text], properties: {text: {type: string}}}
                  b: *side
                  warnings: &warnings
                    type: array
                    description: Names the fields of the request that were not used, if any.
                    items: {type: string}
        default: *error
    get:
      operationId: findBattles
      tags: [Battles]
      summary: Search the battles that you may read, newest first
      parameters:
        - {name: model, in: query, schema: {type: string}}
        - {name: rival, in: query, description: It needs a model., schema: {type: string}}
        - name: outcome
          in: query
          description: A win and a loss are the model's.
          schema: {enum: [win, loss, draw, a, b, tie, both_bad, voted, unvoted]}
        - {name: flaw, in: query, schema: {$ref: "#/components/schemas/Flaw"}}
        - {name: words, in: query, description: All must occur., schema: {type: string}}
        - {name: tag, in: query, description: "KEY:VALUE, for each tag.", schema: *strings}
        - {name: character, in: query, schema: {type: string}}
        - {name: depth, in: query, schema: {enum: ["0-1", "2-3", "4-7", "8-15", "16+"]}}
        - {name: start_date, in: query, schema: {type: string}}
        - {name: end_date, in: query, description: The first time left out., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
        - {name: cursor, in: query, description: A page's `next`., schema: {type: string}}
      responses:
        "200":
          description: One page. There are more unless `next` is null.
          content:
            application/json:
              schema:
                type: object
                required: [battles, next]
                properties:
                  battles: {type: array, items: {$ref: "#/components/schemas/Battle"}}
                  next: {type: [string, "null"]}
                  warnings: *strings
        default: *error
  /api/battles/{id}:
    parameters: *id
    get:
      operationId: getBattle
      tags: [Battles]
      summary: One battle, with its votes
      responses:
        "200":
          description: What you may not read is null.
          content: {application/json: {schema: {$ref: "#/components/schemas/Battle"}}}
        default: *error
  /api/battles/{id}/vote:
    parameters: *id
    post:
      operationId: vote
      tags: [Battles]
      summary: Vote, with the app key that started the battle
      description: The same vote again changes nothing, and a different one gets 409.
      requestBody: &vote
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [winner]
              properties:
                winner: {$ref: "#/components/schemas/Verdict"}
                user_id: {type: [string, integer]}
                reason: {type: string, description: Why the voter chose so.}
      responses: &voted
        "200":
          description: The vote, and the two submission ids.
          content:
            application/json:
              schema:
                type: object
                required: [battle_id, winner, a, b]
                properties:
                  battle_id: {type: string}
                  winner: {$ref: "#/components/schemas/Verdict"}
                  a: {type: string}
                  b: {type: string}
                  warnings: *warnings
                  names:
                    type: object
                    description: Their display names, for a visitor.
                    properties: {a: {type: string}, b: {type: string}}
        default: *error
  /arena/battles:
    post:
      operationId: startVisitorBattle
      tags: [Battles]
      summary: A visitor's battle
      description: >-
        The visitor is known by their address, and `user_id` and `seed` are ignored. If the setting
        `voters` is `logged_in`, only the console can call this.
      security: []
      requestBody: *chat
      responses: *battle
  /arena/battles/{id}/vote:
    parameters: *id
    post:
      operationId: visitorVote
      tags: [Battles]
      summary: Vote on a visitor's battle
      security: []
      requestBody: *vote
      responses: *voted
  /arena/character:
    post:
      operationId: readCharacter
      tags: [Battles]
      summary: Read a character card, for the console
      description: The body is the card's file, as JSON or PNG. Nothing is stored.
      security: []
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses:
        "200":
          description: The character.
          content:
            application/json:
              schema: &character
                type: object
                properties:
                  name: {type: string}
                  memory: {type: string}
                  prompt: {type: string}
                  greeting: {type: string}
                  warnings: *warnings
        default: *error
  /api/characters:
    get:
      operationId: listCharacters
      tags: [Battles]
      summary: The characters that are installed in the arena
      security: []
      responses:
        "200":
          description: By name.
          content:
            application/json:
              schema: {type: object, properties: {characters: {type: array, items: *character}}}
        default: *error
    post:
      operationId: installCharacter
      tags: [Battles]
      summary: Install a character, with an admin key
      description: The body is the card's file, as JSON or PNG. It replaces one of the same name.
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses: &installed
        "200":
          description: The character's name.
          content:
            application/json:
              schema:
                type: object
                required: [name]
                properties: {name: {type: string}, replaced: {type: boolean}, warnings: *strings}
        default: *error
  /api/characters/remove:
    post:
      operationId: removeCharacter
      tags: [Battles]
      summary: Remove a character, with an admin key
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {type: string}}}
      responses: *installed

  # Ratings.
  /api/leaderboard:
    get:
      operationId: getLeaderboard
      tags: [Ratings]
      summary: All records, without logs
      security: []
      parameters: &submitted_between
        - name: start_date
          in: query
          description: Keeps those submitted from then on. ISO 8601, by default in UTC.
          schema: {type: string}
        - {name: end_date, in: query, description: Keeps those before., schema: {type: string}}
        - *limit
        - *cursor
      responses:
        "200":
          description: The records, by id.
          content:
            application/json:
              schema:
                &records {type: object, additionalProperties: {$ref: "#/components/schemas/Record"}}
        default: *error
  /api/latest_leaderboard:
    get:
      operationId: getLatestLeaderboard
      tags: [Ratings]
      summary: The same, as Chaiverse's site has it
      security: []
      parameters: *submitted_between
      responses:
        "200":
          description: The records, and the present time.
          content:
            application/json:
              schema:
                type: object
                required: [timestamp, leaderboard_dict]
                properties:
                  timestamp: {type: string, format: date-time}
                  leaderboard_dict: *records
        default: *error
  /api/competitions:
    get:
      operationId: listCompetitions
      tags: [Ratings]
      summary: The arena as the one competition, for Chaiverse's client
      security: []
      responses:
        "200":
          description: It never closes, and has all that was ever deployed.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [id, type, submissions]
                  properties:
                    id: {type: string}
                    type: {const: default}
                    submission_date_range: &always
                      type: object
                      properties: {start_date: {type: "null"}, end_date: {type: "null"}}
                    evaluation_date_range: *always
                    submissions: {type: array, items: {type: string}}
                    leaderboard_should_use_feedback: {const: false}
        default: *error
  /api/ratings:
    get:
      operationId: getFit
      tags: [Ratings]
      summary: The present fit
      security: []
      responses:
        "200":
          description: Its time and size, and the effects of length and position.
          content:
            application/json:
              schema:
                type: object
                required: [fitted, votes, anchor, length_effect, position_effect, clustered, outlook]
                properties:
                  fitted: &time {type: string, format: date-time}
                  clustered: {type: boolean, description: False while a large arena's votes load.}
                  outlook: {$ref: "#/components/schemas/Outlook"}
                  votes: {type: integer}
                  anchor: &text {type: [string, "null"]}
                  length_effect: &effect
                    type: [object, "null"]
                    properties:
                      points: &number {type: [number, "null"]}
                      se: *number
                      provisional: {type: boolean}
                  position_effect: *effect
        default: *error
  /api/ratings/history/{id}:
    parameters: *id
    get:
      operationId: getRatingHistory
      tags: [Ratings]
      summary: A submission's rating over time
      security: []
      responses:
        "200":
          description: Oldest first.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [timestamp, num_battles, rating, se]
                  properties:
                    timestamp: *time
                    num_battles: {type: integer}
                    rating: {type: number}
                    se: *number
        default: *error
  /api/ratings/matrix:
    get:
      operationId: getMatrix
      tags: [Ratings]
      summary: Head-to-head results
      security: []
      parameters:
        - name: ids
          in: query
          description: At most 200 ids, separated by commas. By default, those that serve.
          schema: {type: string}
      responses:
        "200":
          description: By submission, then by rival. Pairs without a vote are left out.
          content:
            application/json:
              schema:
                type: object
                additionalProperties:
                  type: object
                  additionalProperties:
                    type: object
                    required: [wins, losses, ties, both_bad, score]
                    properties:
                      wins: {type: integer}
                      losses: {type: integer}
                      ties: {type: integer}
                      both_bad: {type: integer}
                      score: {type: number, minimum: 0, maximum: 1}
        default: *error
  /api/ratings/slices:
    get:
      operationId: getSlices
      tags: [Ratings]
      summary: The ratings by tag, character and depth, in the battles that you may read
      parameters:
        - {name: by, in: query, description: "depth, character or tag:KEY", schema: {type: string}}
      responses:
        "200":
          description: The slices, and the differences that survive their number.
          content: {application/json: {schema: {$ref: "#/components/schemas/Slices"}}}
        default: *error
  /api/retirement:
    get:
      operationId: getRetirement
      tags: [Ratings]
      summary: What the retirement rule says of each deployed submission
      security: []
      responses:
        "200":
          description: The rule's settings, and its decisions by id.
          content:
            application/json:
              schema:
                type: object
                required: [mode, keep, battle_cap, decisions]
                properties:
                  mode: &enforcement {enum: ["on", dry_run, "off"]}
                  min_voters: {type: integer}
                  keep: {type: integer}
                  battle_cap: {type: integer}
                  decisions:
                    type: object
                    additionalProperties: {$ref: "#/components/schemas/Decision"}
        default: *error

  /api/champion:
    get:
      operationId: getChampion
      tags: [Ratings]
      summary: The champion, its strongest challenger and its history
      security: []
      responses: &champion
        "200":
          description: The champion as it is now.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Champion"}
        default: *error
  /api/champion/set:
    post:
      operationId: setChampion
      tags: [Ratings]
      summary: Make a submission the champion, as an admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [submission_id]
              properties:
                {submission_id: {type: string}, pin: {type: boolean}, reason: {type: string}}
      responses: *champion
  /api/champion/rollback:
    post:
      operationId: rollBackChampion
      tags: [Ratings]
      summary: Go back to the champion before this one, as an admin
      requestBody: &champion_reason
        content:
          application/json:
            schema: {type: object, properties: {reason: {type: string}}}
      responses: *champion
  /api/champion/pin:
    post:
      operationId: pinChampion
      tags: [Ratings]
      summary: Keep the champion whatever the votes say, as an admin
      requestBody: *champion_reason
      responses: *champion
  /api/champion/unpin:
    post:
      operationId: unpinChampion
      tags: [Ratings]
      summary: Let the votes change it again, as an admin
      requestBody: *champion_reason
      responses: *champion

  # Votes, for admins.
  /api/exports/{file}:
    get:
      operationId: export
      tags: [Votes]
      summary: All votes that count, for admins, or the battles that you may read
      description: battles.jsonl takes the filters of GET /api/battles.
      parameters:
        - name: file
          in: path
          required: true
          schema: {enum: [votes.csv, votes.jsonl, preferences.jsonl, battles.jsonl]}
      responses:
        "200":
          description: The file, as a stream.
          content:
            text/csv: {schema: {type: string}}
            application/jsonl: {schema: {type: string}}
        default: *error
  /api/voters/exclude:
    post:
      operationId: excludeVoter
      tags: [Votes]
      summary: Stop counting the votes of a voter, or with KEY/* those of a whole key
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [voter]
              properties:
                {voter: {type: string}, reason: {type: string}, undo_retirements: {type: boolean}}
      responses: &moved
        "200":
          description: The number of votes moved, and the retirements that rested on them.
          content:
            application/json:
              schema:
                type: object
                required: [voter, votes]
                properties:
                  voter: {type: string}
                  excluded: {type: boolean}
                  trusted: {type: boolean}
                  votes: {type: integer}
                  retirements_in_doubt: {type: array, items: {type: string}}
                  redeployed: {type: array, items: {type: string}}
        default: *error
  /api/voters/include:
    post:
      operationId: includeVoter
      tags: [Votes]
      summary: Count them again, and screen the voter no more
      requestBody: &voter
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [voter]
              properties: {voter: {type: string}, reason: {type: string}}
      responses: *moved
  /api/voters/trust:
    post:
      operationId: trustVoter
      tags: [Votes]
      summary: Count each of a voter's votes as that of another voter
      requestBody: *voter
      responses: *moved
  /api/voters/untrust:
    post:
      operationId: untrustVoter
      tags: [Votes]
      summary: Make a voter an ordinary one again
      requestBody: *voter
      responses: *moved
  /api/voters/excluded:
    get:
      operationId: listExcludedVoters
      tags: [Votes]
      summary: The voters who are excluded
      parameters: *paging
      responses:
        "200":
          description: Each with who excluded them, and why.
          content:
            application/json:
              schema: &exclusions
                type: array
                items:
                  type: object
                  required: [voter, timestamp, by, reason, flagged]
                  properties:
                    voter: {type: string}
                    timestamp: *time
                    by: {type: string}
                    reason: {type: string}
                    flagged: {type: boolean, description: "By screening, and not by an admin."}
        default: *error
  /api/voters:
    get:
      operationId: getVoters
      tags: [Votes]
      summary: Who is flagged, excluded or trusted, and any alarm
      responses:
        "200":
          description: "`spared` are those that a dry run of screening has flagged."
          content:
            application/json:
              schema:
                type: object
                required: [screening, min_voters, excluded, spared, trusted, busiest, alarms]
                properties:
                  screening: *enforcement
                  min_voters: {type: integer}
                  excluded: *exclusions
                  spared: *exclusions
                  busiest:
                    type: array
                    items:
                      {type: object, properties: {voter: {type: string}, votes: {type: integer}}}
                  trusted:
                    type: array
                    items:
                      type: object
                      properties: {voter: {type: string}, timestamp: *time, by: {type: string}}
                  alarms:
                    type: array
                    items:
                      type: object
                      properties: {submission_id: {type: string}, reason: {type: string}}
        default: *error

  # Experiments.
  /api/experiments:
    post:
      operationId: createExperiment
      tags: [Experiments]
      summary: Queue an A/B test of your own submissions
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, arms]
              properties:
                name: {type: string, maxLength: 64}
                duration: {type: [number, string], description: Seconds or such as `7d`.}
                arms:
                  type: array
                  minItems: 2
                  maxItems: 16
                  items:
                    type: object
                    required: [submission]
                    properties:
                      {name: {type: string}, submission: {type: string}, weight: {type: number}}
      responses: &report
        "200":
          description: The report.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Experiment", required: [split_p_value, warnings]}
        default: *error
    get:
      operationId: listExperiments
      parameters: *paging
      tags: [Experiments]
      summary: Your own experiments
      responses:
        "200":
          description: Each without its results.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Experiment"}}
        default: *error
  /api/experiments/{name}:
    parameters: &name [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getExperiment
      tags: [Experiments]
      summary: Its report, for the owner
      responses: *report
  /api/experiments/{name}/stop:
    parameters: *name
    post:
      operationId: stopExperiment
      tags: [Experiments]
      summary: End it, for the owner
      responses: *report
  /api/experiments/{name}/chat:
    parameters: *name
    post:
      operationId: chatInExperiment
      tags: [Experiments]
      summary: A reply of the user's arm, with an app key
      description: It needs `user_id`.
      requestBody: *chat
      responses: *replied
  /api/experiments/{name}/metrics:
    parameters: *name
    post:
      operationId: reportMetric
      tags: [Experiments]
      summary: Report what a user did, with the app key that they chat with
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [user_id, metric]
              properties:
                user_id: {type: [string, integer]}
                metric: {type: string, pattern: "^[A-Za-z0-9_-]{1,64}$"}
                value: {type: [number, boolean], default: 1}
                event_id: {type: [string, integer], description: It makes a retry safe.}
      responses:
        "200":
          description: It is added to the user's total, unless it is a duplicate.
          content:
            application/json:
              schema:
                type: object
                properties:
                  {metric: {type: string}, value: {type: number}, duplicate: {type: boolean}}
        default: *error

  # Users.
  /api/users/erase:
    post:
      operationId: eraseUser
      tags: [Users]
      summary: Remove a user's id and texts, with their app's key or an admin's
      requestBody: &user
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [user]
              properties: {user: {type: string, description: KEY_NAME/USER_ID}}
      responses:
        "200":
          description: How many of each were erased.
          content:
            application/json:
              schema:
                type: object
                required: [erased, files_are_clean]
                properties:
                  erased:
                    type: object
                    properties:
                      battles: {type: integer}
                      replies: {type: integer}
                      metric_events: {type: integer}
                      trial_conversations: {type: integer}
                  files_are_clean:
                    type: boolean
                    description: No byte of the user is left in the database's files.
                  warnings: *strings
        default: *error
  /api/users/export:
    post:
      operationId: exportUser
      tags: [Users]
      summary: All that is stored of a user, with their app's key or an admin's
      requestBody: *user
      responses:
        "200":
          description: A line for each battle, reply, metric and trial_conversation, by `type`.
          content: {application/jsonl: {schema: {type: string}}}
        default: *error

  # Webhooks.
  /api/webhooks:
    get:
      operationId: listWebhooks
      tags: [Webhooks]
      summary: The webhooks and their latest deliveries, with an admin key
      responses:
        "200":
          description: Oldest first.
          content:
            application/json:
              schema:
                type: object
                properties: {webhooks: {type: array, items: {$ref: "#/components/schemas/Webhook"}}}
        default: *error
    post:
      operationId: addWebhook
      tags: [Webhooks]
      summary: Have the server call an address, with an admin key
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              properties:
                url: {type: string}
                events: &events
                  type: array
                  description: All, if none is named.
                  items:
                    enum: [trial.finished, submission.deployed, submission.failed,
                           submission.retired, champion.changed]
                developer: {type: string, description: It hears of no other developer's work.}
      responses: &webhook
        "200":
          description: The webhook. Its secret is given only when it is added.
          content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}
        default: *error
  /api/webhooks/{id}/remove:
    parameters: *id
    post:
      operationId: removeWebhook
      tags: [Webhooks]
      summary: Remove a webhook, with an admin key
      responses: *webhook
  /api/webhooks/{id}/test:
    parameters: *id
    post:
      operationId: testWebhook
      tags: [Webhooks]
      summary: Send it the event `test`, with an admin key
      responses:
        "200":
          description: The delivery is queued.
          content:
            application/json:
              schema: {type: object, properties: {delivery_id: {type: string}}}
        default: *error

  # Trials, for their owners.
  /api/trials:
    post:
      operationId: startTrial
      tags: [Trials]
      summary: Start a trial, or find the same one while it runs
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/TrialRequest"}}}
      responses:
        "200":
          description: Its id.
          content: {application/json: {schema: {$ref: "#/components/schemas/TrialStarted"}}}
        default: *error
    get:
      operationId: listTrials
      tags: [Trials]
      summary: Your own trials
      parameters: *paging
      responses:
        "200":
          description: The newest first.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/TrialSummary"}}}}
        default: *error
  /api/trial-cost:
    post:
      operationId: getTrialCost
      tags: [Trials]
      summary: Check a trial, and start nothing
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/TrialRequest"}}}
      responses:
        "200":
          description: The most that it can take.
          content: {application/json: {schema: {$ref: "#/components/schemas/TrialCost"}}}
        default: *error
  /api/trials/{trial}:
    parameters: &trial [{name: trial, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getTrialReport
      tags: [Trials]
      summary: Its report, as far as it has come
      responses:
        "200":
          description: The report.
          content: {application/json: {schema: {$ref: "#/components/schemas/TrialReport"}}}
        default: *error
  /api/trials/{trial}/status:
    parameters: *trial
    get:
      operationId: getTrialStatus
      tags: [Trials]
      summary: Its progress and its log
      responses:
        "200":
          description: It is cheap enough to poll.
          content: {application/json: {schema: {$ref: "#/components/schemas/TrialStatus"}}}
        default: *error
  /api/trials/{trial}/replies:
    parameters: *trial
    get:
      operationId: getTrialReplies
      tags: [Trials]
      summary: Ten conversations, with all replies side by side
      parameters: [{name: from, in: query, schema: {type: integer, minimum: 0}}]
      responses:
        "200":
          description: One page.
          content: {application/json: {schema: {$ref: "#/components/schemas/TrialReplies"}}}
        default: *error
  /api/trials/{trial}/comparisons:
    parameters: *trial
    get:
      operationId: getTrialComparisons
      tags: [Trials]
      summary: The judge's verdicts and people's votes
      responses:
        "200":
          description: Both have the columns of a file of votes.
          content: {application/json: {schema: {$ref: "#/components/schemas/TrialComparisons"}}}
        default: *error
  /api/trials/{trial}/cancel:
    parameters: *trial
    post:
      operationId: cancelTrial
      tags: [Trials]
      summary: Stop it, and keep its replies
      responses:
        "200":
          description: Its new state.
          content: {application/json: {schema: {$ref: "#/components/schemas/TrialSummary"}}}
        default: *error
  /api/trials/{trial}/delete:
    parameters: *trial
    post:
      operationId: deleteTrial
      tags: [Trials]
      summary: Remove it with its texts and votes
      responses:
        "200":
          description: It is gone.
          content: {application/json: {schema: {$ref: "#/components/schemas/TrialSummary"}}}
        default: *error
  /api/trials/{trial}/promote:
    parameters: *trial
    post:
      operationId: promoteTrial
      tags: [Trials]
      summary: Submit its winners to the arena
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/TrialChoice"}}}
      responses:
        "200":
          description: What became of each.
          content: {application/json: {schema: {$ref: "#/components/schemas/TrialPromotion"}}}
        default: *error

  # Trained reward models, for developers.
  /api/rewards:
    post:
      operationId: addReward
      tags: [Rewards]
      summary: Store a trained reward model
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Reward"}}}
      responses:
        "200":
          description: It, without its weights.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reward"}}}
        default: *error
    get:
      operationId: listRewards
      tags: [Rewards]
      summary: What `default` tries, and all trained reward models
      parameters: *paging
      responses:
        "200":
          description: They come without their weights.
          content:
            application/json:
              schema:
                type: object
                required: [defaults, trained]
                properties:
                  defaults: {type: array, items: {type: string}}
                  trained: {type: array, items: {$ref: "#/components/schemas/Reward"}}
        default: *error
  /api/rewards/{name}:
    parameters: *name
    get:
      operationId: getReward
      tags: [Rewards]
      summary: One of them
      responses:
        "200":
          description: It, with its weights.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reward"}}}
        default: *error
  /api/rewards/{name}/delete:
    parameters: *name
    post:
      operationId: deleteReward
      tags: [Rewards]
      summary: Remove one that no submission with files and no running trial names
      responses:
        "200":
          description: It, without its weights.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reward"}}}
        default: *error

components:
  securitySchemes:
    key: {type: http, scheme: bearer, description: From `joust keys create`.}

  responses:
    Error:
      description: >-
        The message gives the cause and the remedy. 413 is a body over 8 MiB, 422 a request beyond
        another limit, and 429 a full generation queue, a busy model or a caller over its share.
      headers:
        Retry-After: {description: With 429 and 503. The seconds to wait., schema: {type: integer}}
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [message, type]
                properties:
                  message: {type: string}
                  type:
                    enum: [invalid_request, unauthenticated, forbidden, not_found, conflict,
                           unsupported, corrupt, no_space, busy, unavailable, crashed, timeout,
                           cancelled, internal]
    OpenAiError:
      description: The same statuses, in OpenAI's shape.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [message, type, param, code]
                properties:
                  message: {type: string}
                  type: {enum: [invalid_request_error, rate_limit_error, server_error]}
                  param: {type: [string, "null"], description: The first field at fault.}
                  code: {type: string}

  schemas:
    Status: {enum: [pending, deployed, failed, inactive, protected, torndown]}
    Verdict: {enum: [a, b, tie, both_bad]}

    # openapi.cc adds the fields of the structs' lists to GenerationParams, Formatter, Settings,
    # Record and CompletionRequest. What stands here is laid over what it generates.
    GenerationParams:
      type: [object, "null"]
      properties:
        truncation_step:
          description: Moves a long chat's cut by so many tokens at a time. A record omits a 0.

    Formatter:
      type: [object, "null"]

    Settings:
      type: object
      properties:
        reward_repo: {type: string, description: The same as reward_model.}
        generation_params: {$ref: "#/components/schemas/GenerationParams"}
        formatter: &formatter
          oneOf:
            - $ref: "#/components/schemas/Formatter"
            - {type: string, description: "auto, or the name of a preset"}
        reward_formatter: {$ref: "#/components/schemas/Formatter"}
        upstream_key:
          description: For a hosted model, which an admin names in model_repo as URL#MODEL.

    Record:
      type: object
      description: What describes one model is null for a blend.
      required: [submission_id, developer_uid, status, timestamp, num_battles, celo_rating]
      properties:
        submission_id: {type: string}
        submission_type: {enum: [basic, blend]}
        ranking_group: {enum: [single, blended]}
        developer_uid: {type: string}
        is_internal_developer: {type: boolean}
        model_name: {type: string}
        display_name: {type: string}
        timestamp: *time
        us_pacific_date: {type: string, format: date}
        # Its settings, and what was found of its model.
        submissions: {type: [array, "null"], items: {type: string}}
        language_model: *text
        model_group: *text
        model_commit: *text
        model_file: *text
        runtime: {enum: [joust, vllm, null], description: The inference engine that runs it.}
        model_base: *text
        model_adapter: {enum: [apart, merged, null], description: Whether an adapter shares its base.}
        loaded: {type: boolean, description: "It serves, and rotation has not unloaded it."}
        model_context_length: {type: [integer, "null"], description: In tokens.}
        model_architecture: *text
        model_num_parameters: &integer {type: [integer, "null"]}
        model_size: *text
        reward_repo: *text
        reward_preset: *text
        is_custom_reward: &truth {type: [boolean, "null"]}
        generation_params: {$ref: "#/components/schemas/GenerationParams"}
        formatter: *formatter
        reward_formatter: {$ref: "#/components/schemas/Formatter"}
        fix_mistral_regex: {type: boolean, description: Present only if it is true.}
        merge_adapter: {type: boolean, description: Present only if it is true.}
        best_of: *integer
        max_input_tokens: *integer
        max_output_tokens: *integer
        # Its way through the pipeline.
        status: {$ref: "#/components/schemas/Status"}
        stage: *text
        progress: &progress
          type: [object, "null"]
          properties: {activity: {type: string}, done: {type: integer}, total: {type: integer}}
        evaluation:
          type: [object, "null"]
          properties: {stage: {enum: [latency_profile, safety_score]}, progress: *progress}
        waiting: *text
        quantization_cost:
          type: [object, "null"]
          description: Against the 16-bit weights. Null unless it was measured.
          required: [kl_divergence, top_token_agreement, tokens]
          properties:
            kl_divergence: {type: number, minimum: 0}
            top_token_agreement: {type: number, minimum: 0, maximum: 1}
            tokens: {type: integer}
        stage_seconds: {type: object, additionalProperties: {type: number}}
        logs:
          type: array
          items:
            type: object
            required: [timestamp, level, entry]
            properties:
              {timestamp: *time, level: {enum: [INFO, WARNING, ERROR]}, entry: {type: string}}
        # Its latency profile.
        latencies:
          type: [array, "null"]
          items:
            type: object
            properties:
              batch_size: {type: integer}
              throughput: {type: number}
              latency_mean: {type: number}
              latency_p50: {type: number}
              latency_p90: {type: number}
              requests: {type: integer}
        throughput_3p7s: *number
        latency_target: *number
        throughput_at_target: *number
        gpu_counts: {type: [object, "null"], additionalProperties: {type: integer}}
        processor: *text
        threads: *integer
        shared_machine: *truth
        # Its safety score.
        safety_score: *number
        family_friendly_score: *number
        family_friendly_standard_error: *number
        family_friendly_interval: &interval
          {type: [array, "null"], minItems: 2, maxItems: 2, items: *number}
        family_friendly_samples: {type: integer}
        family_friendly_failed_calls: {type: integer}
        family_friendly_guard: *text
        family_friendly_finished: {type: boolean}
        # Its standing.
        num_battles: {type: integer}
        num_wins: {type: integer}
        win_ratio: *number
        celo_rating: *number
        elo_rating: *number
        user_preference: *number
        rating_se: *number
        rating_interval: *interval
        rating_provisional: *truth
        rating_group: *integer
        rank_range: *interval
        num_voters: {type: integer}
        estimate: *number
        estimate_se: *number
        p_best: *number
        is_champion: {type: boolean}
        controlled_rating: *number
        controlled_rating_se: *number
        controlled_rating_interval: *interval
        num_errors: {type: integer}
        error_rate: *number
        thumbs_up: {type: integer}
        thumbs_down: {type: integer}
        ineligible_reason: *text

    Chat:
      type: object
      anyOf: [{required: [chat_history]}, {required: [messages]}]
      properties:
        memory: {type: string}
        prompt: {type: string}
        bot_name: {type: string}
        user_name: {type: string}
        chat_history:
          type: array
          description: Oldest first. A sender other than the bot's name is the user.
          maxItems: 20000
          items:
            type: object
            required: [sender, message]
            properties:
              sender: {type: string}
              message: {type: string}
              name: {type: string, description: Who spoke where a side has several speakers.}
              is_system: {type: boolean, description: It is a system message.}
        messages: &messages
          type: array
          maxItems: 20000
          items:
            type: object
            required: [role]
            properties:
              role: {enum: [system, developer, user, assistant]}
              content: {type: [string, array, "null"], description: Text or a list of text parts.}
              name: {type: string}
              prefix: {type: boolean, description: In the last it means continue_final_message.}
        continue_final_message: &continues
          {type: boolean, description: The reply is the rest of the last message.}
        user_id: {type: [string, integer]}
        conversation_id: {type: [string, integer]}
        tags: &tags
          type: object
          description: Your own labels. A key has at most 64 bytes and no colon, and a value 128.
          maxProperties: 16
          additionalProperties: {type: [string, number, boolean, "null"]}
        pool:
          {type: array, minItems: 2, maxItems: 200, items: {type: string}, description: For a battle.}
        pair:
          {type: array, minItems: 2, maxItems: 2, items: {type: string}, description: For a battle.}
        seed: &seed {type: integer, description: -1 asks for a random one.}

    Reply:
      type: object
      required: [model_output, model_input, candidates, model_name, served_by, reply_id]
      properties:
        model_output: {type: string}
        model_input: {type: string}
        reward_input: {type: string}
        candidates:
          type: array
          items:
            type: object
            properties:
              text: {type: string}
              reward: *number
              tokens: {type: integer}
              finish_reason: {enum: [stop, length]}
              is_echo: {type: boolean, description: It only repeats the prompt or a name. Absent if false.}
        input_tokens: {type: integer}
        cached_tokens: {type: integer, description: The input tokens that were not computed again.}
        output_tokens: {type: integer}
        model_name: {type: string}
        served_by: {type: string, description: The submission or the member of a blend.}
        reply_id: {type: string}
        arm: {type: string, description: In an experiment.}
        warnings: *warnings

    CompletionRequest:
      type: object
      description: Sampling settings that are left out are the submission's.
      required: [model, messages]
      properties:
        model: {type: string, description: "`champion`, a submission's id or an experiment's name."}
        messages: *messages
        continue_final_message: *continues
        max_tokens: {type: integer}
        max_completion_tokens: {type: integer}
        stop: {type: [string, array], items: {type: string}}
        seed: *seed
        n: {type: integer, minimum: 1, maximum: 16}
        best_of: {type: integer, description: It can only lower the submission's.}
        stream: {type: boolean}
        stream_options: {type: object, properties: {include_usage: {type: boolean}}}
        user: {type: string}
        safety_identifier: {type: string}
        tags: *tags
        conversation_id: {type: [string, integer]}
        bot_name: {type: string}
        user_name: {type: string}
        memory: {type: string}
        prompt: {type: string}

    Completion:
      type: object
      required: [id, object, created, model, choices, usage]
      properties:
        id: {type: string, description: Also the reply's id for feedback.}
        object: {const: chat.completion}
        created: {type: integer}
        model: {type: string, description: The submission that answered.}
        choices:
          type: array
          items:
            type: object
            properties:
              index: {type: integer}
              finish_reason: {enum: [stop, length]}
              logprobs: {type: "null"}
              message:
                type: object
                properties:
                  {role: {const: assistant}, content: {type: string}, refusal: {type: "null"}}
        warnings: *warnings
        usage: &usage
          type: object
          properties:
            prompt_tokens: {type: integer}
            completion_tokens: {type: integer}
            total_tokens: {type: integer}
            prompt_tokens_details:
              type: object
              properties:
                cached_tokens: {type: integer}

    TextCompletionRequest:
      type: object
      description: Sampling settings that are left out have OpenAI's defaults.
      required: [model, prompt]
      properties:
        model: {type: string, description: "`champion` or a submission's id."}
        prompt: {type: [string, array], description: "Text, token ids, or a list of either."}
        max_tokens: {type: integer, default: 16, maximum: 8192}
        stop: {type: [string, array], items: {type: string}}
        seed: *seed
        n: {type: integer, minimum: 1, maximum: 128}
        best_of: {type: integer, minimum: 1, maximum: 128}
        echo: {type: boolean}
        logprobs: {type: integer, minimum: 0, maximum: 20}
        ignore_eos: {type: boolean}
        cache_prompt: {type: boolean}
        stream: {type: boolean}
        stream_options: {type: object, properties: {include_usage: {type: boolean}}}

    TextCompletion:
      type: object
      required: [id, object, created, model, choices, usage]
      properties:
        id: {type: string}
        object: {const: text_completion}
        created: {type: integer}
        model: {type: string, description: The submission that answered.}
        choices:
          type: array
          items:
            type: object
            properties:
              index: {type: integer}
              text: {type: string}
              finish_reason: {enum: [stop, length]}
              logprobs:
                type: [object, "null"]
                properties:
                  tokens: {type: array, items: {type: string}}
                  token_logprobs: {type: array, items: *number}
                  top_logprobs: {type: array, items: {type: [object, "null"]}}
                  text_offset: {type: array, items: {type: integer}}
        warnings: *warnings
        usage: *usage

    ModelCard:
      type: object
      required: [id, object, created, owned_by]
      properties:
        id: {type: string}
        object: {const: model}
        created: {type: integer}
        owned_by: {type: string}
        parent: {type: [string, "null"], description: The submission that is the champion.}

    Feedback:
      type: object
      properties:
        thumbs_up: *truth
        retried: {type: boolean}
        text: *text
        public: {type: boolean}
        warnings: {type: array, readOnly: true, items: {type: string}}

    FeedbackItem:
      type: object
      properties:
        conversation_id: {type: string}
        model_name: {type: string}
        text: {type: string}
        user_id: {type: string, description: A salted digest.}
        thumbs_up: *truth
        public: {type: boolean}
        messages:
          type: array
          items:
            type: object
            properties:
              content: {type: string}
              conversation_id: {type: string}
              message_id: {type: string}
              sent_date: {type: string}
              deleted: {type: boolean}
              sender: {type: object, properties: {name: {type: string}, uid: {type: string}}}

    Flaw:
      enum: [empty, cut, repetition, repeats_earlier, speaks_for_user, template_leak,
             wrong_language, unsafe]

    Battle:
      type: object
      required: [battle_id, timestamp, conversation, a, b, votes, tags]
      properties:
        battle_id: {type: string}
        timestamp: *time
        has_texts: {type: boolean, description: Otherwise the texts are null.}
        conversation: {oneOf: [{type: "null"}, {$ref: "#/components/schemas/Chat"}]}
        a: &stored_side
          type: object
          properties:
            text: *text
            model: {type: [string, "null"], description: Its id. The voter gets it after the vote.}
            model_name: *text
            flaws: {type: array, items: {$ref: "#/components/schemas/Flaw"}}
        b: *stored_side
        winner: {enum: [a, b, tie, both_bad, null]}
        votes:
          type: array
          items:
            type: object
            properties:
              winner: {$ref: "#/components/schemas/Verdict"}
              reason: *text
              voter: *text
              source: {enum: [person, judge]}
              timestamp: {type: [string, "null"], format: date-time}
              counts: *truth
        tags: {type: [object, "null"], additionalProperties: {type: string}}
        character: *text
        depth: {type: [integer, "null"], description: How many messages the user had sent.}
        key: *text
        user_id: *text
        conversation_id: *text

    Slices:
      type: object
      required: [votes, splits, comparisons, differences]
      properties:
        votes: {type: integer}
        model_names: {type: object, additionalProperties: {type: string}}
        choices: *strings
        splits:
          type: array
          items:
            type: object
            properties:
              by: {type: string}
              omitted_slices: {type: integer}
              slices:
                type: array
                items:
                  type: object
                  properties:
                    value: {type: string}
                    votes: {type: integer}
                    ranking: *strings
                    ratings:
                      type: object
                      additionalProperties:
                        type: object
                        properties:
                          rating: {type: number}
                          interval: *interval
                          votes: {type: integer}
                          wins: {type: integer}
                          provisional: {type: boolean}
                          group: {type: integer}
        comparisons: {type: integer}
        differences:
          type: array
          items:
            type: object
            properties:
              by: {type: string}
              value: {type: string}
              model: {type: string}
              is_better: {type: boolean}
              votes: {type: integer}
              score: {type: number}
              expected_score: {type: number}
              explanation: {type: string}
        warnings: *strings

    Evidence:
      type: object
      required: [verdict, rivals, replies, checks]
      properties:
        submission_id: {type: string}
        verdict: {type: string}
        rivals:
          type: array
          items:
            type: object
            properties:
              submission_id: {type: string}
              model_name: {type: string}
              wins: {type: integer}
              draws: {type: integer}
              losses: {type: integer}
        replies: {type: integer}
        checks:
          type: array
          items:
            type: object
            properties:
              flaw: {$ref: "#/components/schemas/Flaw"}
              title: {type: string}
              replies: {type: integer}
              rate: {type: number}
              losses: {type: integer}
              score: *number
              score_otherwise: *number
              goes_with_losses: {type: [boolean, "null"], description: Null if too few to tell.}
        warnings: *strings

    Webhook:
      type: object
      required: [webhook_id, url, events]
      properties:
        webhook_id: {type: string}
        url: {type: string}
        events: *events
        developer: *text
        created: *time
        secret: {type: string}
        deliveries:
          type: array
          items:
            type: object
            properties:
              delivery_id: {type: string}
              event: {type: string}
              timestamp: *time
              state: {enum: [pending, delivered, abandoned]}
              attempts: {type: integer}
              error: *text

    Outlook:
      type: [object, "null"]
      required: [leader, state, p_best, p_close, expected_loss, votes_to_settle, summary]
      properties:
        leader: {type: string}
        state: {enum: [open, clear, no_difference]}
        p_best: {type: number}
        p_close: {type: number, description: The chance that no rival is 10 points better.}
        expected_loss: {type: number}
        votes_to_settle: {type: integer}
        summary: {type: string}
    Champion:
      type: object
      required: [submission_id, pinned, challenge, history]
      properties:
        submission_id: *text
        pinned: {type: boolean}
        challenge:
          type: [object, "null"]
          required: [submission_id, gap, se, evidence, needed, succeeds, explanation]
          properties:
            submission_id: {type: string}
            gap: {type: number}
            se: {type: number}
            evidence: {type: number}
            needed: {type: number}
            succeeds: {type: boolean}
            explanation: {type: string}
        history:
          type: array
          description: Newest first.
          items:
            type: object
            required: [submission_id, timestamp, cause, by, pinned, explanation]
            properties:
              submission_id: {type: string}
              timestamp: *time
              cause: {enum: [upgrade, oldest, votes, vacancy, return, set, rollback, pin, unpin]}
              by: *text
              pinned: {type: boolean}
              explanation: {type: string}
    Decision:
      type: object
      required: [retire, ruling, rank, shortfall, explanation]
      properties:
        retire: {type: boolean}
        ruling: {enum: [incomparable, in_top, exempt, undecided, below_cut, at_cap]}
        rank: *integer
        shortfall:
          type: [object, "null"]
          properties:
            cut_submission: {type: string}
            cut: *number
            gap: *number
            se: *number
            evidence: *number
        objection: *text
        explanation: {type: string}

    Estimates:
      type: [object, "null"]
      properties:
        conversation_length: &estimate
          {type: [object, "null"], properties: {value: {type: number}, interval: *interval}}
        retry_rate: *estimate
        thumbs_up_rate: *estimate
        next_day_return: *estimate
      additionalProperties: *estimate

    Experiment:
      type: object
      required: [name, owner, state, arms, duration, created]
      properties:
        name: {type: string}
        owner: {type: string}
        state: {enum: [queued, running, ended]}
        waiting: *text
        duration: {type: number, description: In seconds.}
        created: *time
        started: {type: [string, "null"], format: date-time}
        ended: {type: [string, "null"], format: date-time}
        arms:
          type: array
          description: The first is the control.
          items:
            type: object
            required: [name, submission, weight]
            properties:
              name: {type: string}
              submission: {type: string}
              weight: {type: number}
              users: {type: integer}
              replies: {type: integer}
              metrics: {$ref: "#/components/schemas/Estimates"}
              differences: {$ref: "#/components/schemas/Estimates"}
        own_metrics: *strings
        split_p_value: {type: number}
        warnings: {type: array, items: {type: string}}

    Reward:
      type: object
      required: [name, head]
      properties:
        name: {type: string}
        reward_model: {type: string, readOnly: true, description: How a submission names it.}
        owner: {type: string, readOnly: true}
        created: {type: string, format: date-time, readOnly: true}
        head:
          type: object
          required: [base_repo, base_commit, context_tokens]
          properties:
            base_repo: {type: string}
            base_commit: {type: string, pattern: "^[0-9a-f]{40}$"}
            formatter: {$ref: "#/components/schemas/Formatter"}
            context_tokens: {type: integer}
            weights: {type: array, minItems: 1, maxItems: 32768, items: {type: number}}
            closes_turn: {type: boolean}
        report: {type: object}

    TrialRequest:
      type: object
      description: A trial file, with the files that it names read into it.
      properties:
        name: {type: string}
        conversations:
          oneOf:
            - enum: [builtin, stored]
            - {type: array, items: {type: object, description: "A chat body, tags, origin and user_id."}}
        sample: {type: integer, minimum: 1, maximum: 5000}
        seed: {type: integer, minimum: 0}
        settings: {type: object}
        grid: {type: object}
        contenders:
          type: array
          items:
            type: [string, object]
            description: >-
              Settings, {submission}, or {replies} with a text or null for each conversation.
        upstream_key: {type: string, description: For the hosted contenders that have none.}
        baseline: {type: string}
        judge: {type: string}
        judge_key: {type: string}
        rubric: {type: string}
        max_verdicts: {type: integer, minimum: 1}
        turns: {type: integer, minimum: 1, maximum: 8}
        user_model: {type: string}
        user_model_key: {type: string}
        guard: {type: string}
        reuse: {type: boolean}
        require: &texts {type: array, items: {type: string}}
        warnings: *texts

    TrialStarted:
      type: object
      properties: {trial_id: {type: string}, resumed: {type: boolean}}

    TrialCost:
      type: object
      properties:
        contenders: &whole {type: integer}
        conversations: *whole
        turns: *whole
        models: *whole
        replies: *whole
        tokens: *whole
        verdicts: *whole
        hosted_calls: *whole
        is_large: {type: boolean}
        summary: {type: string}
        names: *texts
        warnings: *texts

    TrialSummary:
      type: object
      required: [trial_id, state]
      properties:
        trial_id: {type: string}
        name: {type: string}
        owner: {type: string}
        state: &trial_state {enum: [running, finished, cancelled, deleted]}
        created: *time
        ended: *text

    TrialStatus:
      type: object
      required: [trial_id, state, progress, logs]
      properties:
        trial_id: {type: string}
        name: {type: string}
        owner: {type: string}
        state: *trial_state
        created: *time
        ended: *text
        vote_path: {type: string, description: Where in the console anyone with a key may vote.}
        progress:
          type: [object, "null"]
          description: Of the present phase.
          properties:
            {activity: {type: string}, done: *whole, total: *whole, seconds_left: *number}
        logs: &objects {type: array, items: {type: object}}

    TrialReport:
      type: object
      description: The manual's page on trials explains each figure.
      required: [trial_id, best, passed, contenders, factors]
      properties:
        trial_id: {type: string}
        name: {type: string}
        owner: {type: string}
        state: *trial_state
        created: *time
        ended: *text
        best: *text
        baseline: *text
        passed: {type: boolean}
        error: *text
        conclusion: {type: string}
        ranking: *texts
        ranked_by: {enum: [judge, people, judge_and_people, checks]}
        outlook: {$ref: "#/components/schemas/Outlook"}
        contenders: {type: object, description: "By name, each with its settings and figures."}
        factors: {type: object, additionalProperties: *objects}
        tags: {type: object}
        rules: *objects
        judge: &pinned {type: [object, "null"]}
        guard: *pinned
        user_model: *pinned
        people: {type: object}
        conversations: *whole
        turns: *whole
        seed: *whole
        examples: {type: object}
        samples: *objects
        warnings: *texts

    TrialReplies:
      type: object
      properties: {conversations: *objects, total: *whole, next: {type: [integer, "null"]}}

    TrialComparisons:
      type: object
      properties: {verdicts: *objects, votes: *objects}

    TrialChoice:
      type: object
      description: Without either, up to three that may be the best are submitted.
      properties: {contenders: *texts, top: {type: integer, minimum: 1}}

    TrialPromotion:
      type: object
      properties:
        submissions:
          type: array
          items:
            type: object
            properties: {contender: {type: string}, submission_id: *text, note: {type: string}}
