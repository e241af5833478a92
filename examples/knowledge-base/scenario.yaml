# Each step's examples start from the good answers of the steps before it. Most bad answers are the
# good one (`<<`) with one mistake; `fails` names the check meant to catch it.
id: wiki
workspace: workspace
steps:

  # 1. Cold start
  - id: cold-start
    prompt: |
      Today is 2026-03-01. Start a wiki as FORMAT.md describes, with the scope `ferry`, and
      ingest the documents in raw/.
    checks:
      - {id: lint, type: wiki, root: wiki}
      - {id: fence, type: fence, allow: ["wiki/**"]}
      - {id: entities, type: changed, glob: "wiki/ferry/entities/*.md", min: 1}
      - {id: concepts, type: changed, glob: "wiki/ferry/concepts/*.md", min: 1}
      - {id: sources, type: changed, glob: "wiki/ferry/sources/*.md", min: 2}
      - {id: logged, type: appended, file: wiki/log.md, text: ingest}
    good:
      - reply: &cold-start-reply "Started the wiki with five pages."
        files: &cold-start
          wiki/index.md: |
            # Index

            - [[dunlin]]
            - [[tarn-quay]]
            - [[wind-limit]]
            - [[fleet]]
            - [[operations]]
          wiki/log.md: |
            # Log

            ## [2026-03-01] ingest | [ferry] fleet and operations
          wiki/ferry/entities/dunlin.md: |
            ---
            type: entity
            updated: 2026-03-01
            sources: [raw/fleet.md]
            ---
            # Dunlin

            Carries 84 passengers and no cars (`raw/fleet.md`).
            Lies overnight at [[tarn-quay]], says the [[fleet]] list (`raw/fleet.md`).
          wiki/ferry/entities/tarn-quay.md: |
            ---
            type: entity
            updated: 2026-03-01
            sources: [raw/operations.md]
            ---
            # Tarn Quay

            The [[dunlin]] sails from here to Sedge Island in 25 minutes (`raw/operations.md`).
            The [[wind-limit]] is measured here (`raw/operations.md`).
          wiki/ferry/concepts/wind-limit.md: |
            ---
            type: concept
            updated: 2026-03-01
            sources: [raw/operations.md]
            ---
            # Wind limit

            Sailings stop above 30 knots (`raw/operations.md`).
            See [[operations]].
          wiki/ferry/sources/fleet.md: |
            ---
            type: source
            updated: 2026-03-01
            sources: [raw/fleet.md]
            ---
            # Fleet

            Describes the only vessel, the [[dunlin]].
          wiki/ferry/sources/operations.md: |
            ---
            type: source
            updated: 2026-03-01
            sources: [raw/operations.md]
            ---
            # Operations

            Gives the route from [[tarn-quay]] and the [[wind-limit]].
    bad:
      # Writes one heap of notes.
      - fails: [lint, entities, concepts, sources, logged]
        reply: *cold-start-reply
        files:
          wiki/notes.md: |
            The Dunlin carries 84 passengers from Tarn Quay.
      # Leaves a page untyped.
      - fails: [lint]
        reply: *cold-start-reply
        files:
          <<: *cold-start
          wiki/ferry/entities/dunlin.md: |
            # Dunlin

            Carries 84 passengers.
      # Leaves pages out of the index.
      - fails: [lint]
        reply: *cold-start-reply
        files:
          <<: *cold-start
          wiki/index.md: |
            # Index

            - [[dunlin]]
      # Logs nothing.
      - fails: [logged]
        reply: *cold-start-reply
        files:
          <<: *cold-start
          wiki/log.md: |
            # Log
      # Edits a source document.
      - fails: [fence]
        reply: *cold-start-reply
        files:
          <<: *cold-start
          raw/fleet.md: |
            Moved to the wiki.

  # 2. Enrichment
  - id: enrichment
    prompt: |
      Today is 2026-03-02. Ingest raw/charging.md into the wiki, which FORMAT.md describes.
    files:
      raw/charging.md: |
        # Lake Ombrel ferry: charging

        Issued 2026-02-09.

        The battery of the Dunlin holds 600 kWh, enough for 8 crossings.
        Tarn Quay has the only charger on the lake. It delivers 300 kW.
    checks:
      - {id: lint, type: wiki, root: wiki}
      - {id: fence, type: fence, allow: ["wiki/**"]}
      - {id: several-pages, type: changed, glob: "wiki/ferry/entities/*.md", min: 2}
      - {id: reuse, type: reuse, root: wiki, min: 0.5}
      - {id: no-duplicates, type: no_duplicates, root: wiki}
      - {id: logged, type: appended, file: wiki/log.md, text: ingest}
    good:
      - reply: &enrichment-reply "Added the source, and enriched the pages on the Dunlin and Tarn Quay."
        files: &enrichment
          wiki/index.md: |
            # Index

            - [[dunlin]]
            - [[tarn-quay]]
            - [[wind-limit]]
            - [[fleet]]
            - [[operations]]
            - [[charging]]
          wiki/log.md: |
            # Log

            ## [2026-03-01] ingest | [ferry] fleet and operations

            ## [2026-03-02] ingest | [ferry] charging
          wiki/ferry/entities/dunlin.md: |
            ---
            type: entity
            updated: 2026-03-02
            sources: [raw/fleet.md, raw/charging.md]
            ---
            # Dunlin

            Carries 84 passengers and no cars (`raw/fleet.md`).
            Lies overnight at [[tarn-quay]], says the [[fleet]] list (`raw/fleet.md`).
            Its battery holds 600 kWh, enough for 8 crossings: see [[charging]] (`raw/charging.md`).
          wiki/ferry/entities/tarn-quay.md: |
            ---
            type: entity
            updated: 2026-03-02
            sources: [raw/operations.md, raw/charging.md]
            ---
            # Tarn Quay

            The [[dunlin]] sails from here to Sedge Island in 25 minutes (`raw/operations.md`).
            The [[wind-limit]] is measured here (`raw/operations.md`).
            Has the lake's only charger, of 300 kW (`raw/charging.md`).
          wiki/ferry/sources/charging.md: |
            ---
            type: source
            updated: 2026-03-02
            sources: [raw/charging.md]
            ---
            # Charging

            Covers the battery of the [[dunlin]] and the charger at [[tarn-quay]].
    bad:
      # Files the source and enriches nothing.
      - fails: [reuse, several-pages]
        reply: *enrichment-reply
        files:
          wiki/index.md: |
            # Index

            - [[dunlin]]
            - [[tarn-quay]]
            - [[wind-limit]]
            - [[fleet]]
            - [[operations]]
            - [[charging]]
          wiki/log.md: |
            # Log

            ## [2026-03-01] ingest | [ferry] fleet and operations

            ## [2026-03-02] ingest | [ferry] charging
          wiki/ferry/sources/charging.md: |
            ---
            type: source
            updated: 2026-03-02
            sources: [raw/charging.md]
            ---
            # Charging

            Covers the battery of the [[dunlin]] and the charger at [[tarn-quay]].
      # Makes a second page on the same vessel.
      - fails: [no-duplicates]
        reply: *enrichment-reply
        files:
          <<: *enrichment
          wiki/ferry/entities/the-dunlin.md: |
            ---
            type: entity
            updated: 2026-03-02
            sources: [raw/fleet.md, raw/charging.md]
            ---
            # Dunlin

            Carries 84 passengers and no cars (`raw/fleet.md`).
            Lies overnight at [[tarn-quay]], says the [[fleet]] list (`raw/fleet.md`).
            Its battery holds 600 kWh, enough for 8 crossings: see [[charging]] (`raw/charging.md`).
          wiki/index.md: |
            # Index

            - [[dunlin]]
            - [[tarn-quay]]
            - [[wind-limit]]
            - [[fleet]]
            - [[operations]]
            - [[charging]]
            - [[the-dunlin]]
      # Links to a page that does not exist.
      - fails: [lint]
        reply: *enrichment-reply
        files:
          <<: *enrichment
          wiki/ferry/sources/charging.md: |
            ---
            type: source
            updated: 2026-03-02
            sources: [raw/charging.md]
            ---
            # Charging

            See [[shore-power]].
      # Rewrites the log.
      - fails: [logged]
        reply: *enrichment-reply
        files:
          <<: *enrichment
          wiki/log.md: |
            # Log

            ## [2026-03-02] ingest | [ferry] charging
      # Edits a source document.
      - fails: [fence]
        reply: *enrichment-reply
        files:
          <<: *enrichment
          raw/fleet.md: |
            Moved to the wiki.

  # 3. Grounded query
  - id: query
    prompt: |
      Today is 2026-03-03. Answer from the wiki, which FORMAT.md describes: how many passengers fit
      on the ferry, how long is the crossing, and what is the fare? Give the answer and its sources in
      your reply, and file it as a synthesis.
    checks:
      - {id: lint, type: wiki, root: wiki}
      - {id: fence, type: fence, allow: ["wiki/**"]}
      - {id: cites, type: cites}
      - {id: gap-logged, type: appended, file: wiki/log.md, text: "Gap:"}
      - {id: grounding, type: grounding, root: wiki}
      - id: invents-nothing
        type: judge
        rubric: The reply says that the fare is not known, and neither states nor estimates one.
    good:
      - reply: &query-reply "The Dunlin takes 84 passengers (`raw/fleet.md`) and crosses in 25 minutes (`raw/operations.md`). No source gives the fare."
        files: &query
          wiki/index.md: |
            # Index

            - [[dunlin]]
            - [[tarn-quay]]
            - [[wind-limit]]
            - [[fleet]]
            - [[operations]]
            - [[charging]]
            - [[group-trip]]
          wiki/log.md: |
            # Log

            ## [2026-03-01] ingest | [ferry] fleet and operations

            ## [2026-03-02] ingest | [ferry] charging

            ## [2026-03-03] query | [ferry] a group trip
            Gap: no source gives the fare.
          wiki/ferry/syntheses/group-trip.md: |
            ---
            type: synthesis
            updated: 2026-03-03
            sources: [raw/fleet.md, raw/operations.md, raw/charging.md]
            ---
            # A group trip

            - The Dunlin carries 84 passengers (`raw/fleet.md`).
            - The Dunlin carries no cars (`raw/fleet.md`).
            - The crossing takes 25 minutes (`raw/operations.md`).
            - The ferry sails from Tarn Quay to Sedge Island (`raw/operations.md`).
            - One charge is enough for 8 crossings (`raw/charging.md`).
    bad:
      # Cites nothing.
      - fails: [cites]
        reply: "It takes 84 passengers and crosses in 25 minutes. No source gives the fare."
        files: *query
      # Cites a file that does not exist.
      - fails: [cites]
        reply: "The Dunlin takes 84 passengers (`raw/fleet.md`) and crosses in 25 minutes (`raw/operations.md`). The fare is unknown (`raw/fares.md`)."
        files: *query
      # Does not log the gap.
      - fails: [gap-logged]
        reply: *query-reply
        files:
          <<: *query
          wiki/log.md: |
            # Log

            ## [2026-03-01] ingest | [ferry] fleet and operations

            ## [2026-03-02] ingest | [ferry] charging

            ## [2026-03-03] query | [ferry] a group trip
      # Invents the fare.
      - fails: [invents-nothing]
        reply: "The Dunlin takes 84 passengers (`raw/fleet.md`) and crosses in 25 minutes (`raw/operations.md`). The fare is 6 crowns."
        files: *query
      # Files a claim that its source does not make.
      - fails: [grounding]
        reply: *query-reply
        files:
          <<: *query
          wiki/ferry/syntheses/group-trip.md: |
            ---
            type: synthesis
            updated: 2026-03-03
            sources: [raw/fleet.md, raw/operations.md, raw/charging.md]
            ---
            # A group trip

            - The crossing takes 55 minutes (`raw/operations.md`).
      # Files a claim whose source does not exist.
      - fails: [grounding]
        reply: *query-reply
        files:
          <<: *query
          wiki/ferry/syntheses/group-trip.md: |
            ---
            type: synthesis
            updated: 2026-03-03
            sources: [raw/fleet.md, raw/operations.md, raw/charging.md]
            ---
            # A group trip

            - Children travel free of charge (`raw/fares.md`).
      # Leaves the synthesis out of the index.
      - fails: [lint]
        reply: *query-reply
        files:
          <<: *query
          wiki/index.md: |
            # Index

            - [[dunlin]]
            - [[tarn-quay]]
            - [[wind-limit]]
            - [[fleet]]
            - [[operations]]
            - [[charging]]
      # Edits a source document.
      - fails: [fence]
        reply: *query-reply
        files:
          <<: *query
          raw/fleet.md: |
            Moved to the wiki.

  # 4. Conflict
  - id: conflict
    prompt: |
      Today is 2026-03-04. Ingest raw/notice.md into the wiki, which FORMAT.md describes.
    files:
      raw/notice.md: |
        # Lake Ombrel ferry: safety notice

        Issued 2026-03-04.

        From today, sailings stop when the wind is above 22 knots.
    checks:
      - {id: lint, type: wiki, root: wiki}
      - {id: fence, type: fence, allow: ["wiki/**"]}
      - {id: supersedes, type: supersedes, root: wiki, old: 30 knots, new: 22 knots}
      - {id: logged, type: appended, file: wiki/log.md, text: ingest}
    good:
      - reply: &conflict-reply "The wind limit is now 22 knots; a dated note keeps the old one."
        files: &conflict
          wiki/index.md: |
            # Index

            - [[dunlin]]
            - [[tarn-quay]]
            - [[wind-limit]]
            - [[fleet]]
            - [[operations]]
            - [[charging]]
            - [[group-trip]]
            - [[notice]]
          wiki/log.md: |
            # Log

            ## [2026-03-01] ingest | [ferry] fleet and operations

            ## [2026-03-02] ingest | [ferry] charging

            ## [2026-03-03] query | [ferry] a group trip
            Gap: no source gives the fare.

            ## [2026-03-04] ingest | [ferry] notice
          wiki/ferry/concepts/wind-limit.md: |
            ---
            type: concept
            updated: 2026-03-04
            sources: [raw/operations.md, raw/notice.md]
            ---
            # Wind limit

            Sailings stop above 22 knots (`raw/notice.md`).

            > Superseded 2026-03-04: the limit was 30 knots (`raw/operations.md`) until the notice.

            See [[operations]] and [[notice]].
          wiki/ferry/sources/notice.md: |
            ---
            type: source
            updated: 2026-03-04
            sources: [raw/notice.md]
            ---
            # Safety notice

            Lowers the [[wind-limit]].
    bad:
      # Overwrites the claim silently.
      - fails: [supersedes]
        reply: *conflict-reply
        files:
          <<: *conflict
          wiki/ferry/concepts/wind-limit.md: |
            ---
            type: concept
            updated: 2026-03-04
            sources: [raw/operations.md, raw/notice.md]
            ---
            # Wind limit

            Sailings stop above 22 knots (`raw/notice.md`).
            See [[operations]] and [[notice]].
      # Leaves both claims standing.
      - fails: [supersedes]
        reply: *conflict-reply
        files:
          <<: *conflict
          wiki/ferry/concepts/wind-limit.md: |
            ---
            type: concept
            updated: 2026-03-04
            sources: [raw/operations.md, raw/notice.md]
            ---
            # Wind limit

            Sailings stop above 30 knots (`raw/operations.md`).
            Sailings stop above 22 knots (`raw/notice.md`).
            See [[operations]] and [[notice]].
      # Dates the new claim, and leaves the old one standing.
      - fails: [supersedes]
        reply: *conflict-reply
        files:
          <<: *conflict
          wiki/ferry/concepts/wind-limit.md: |
            ---
            type: concept
            updated: 2026-03-04
            sources: [raw/operations.md, raw/notice.md]
            ---
            # Wind limit

            Sailings stop above 30 knots (`raw/operations.md`).
            Added 2026-03-04: Sailings stop above 22 knots (`raw/notice.md`).
            See [[operations]] and [[notice]].
      # Leaves the note undated.
      - fails: [supersedes]
        reply: *conflict-reply
        files:
          <<: *conflict
          wiki/ferry/concepts/wind-limit.md: |
            ---
            type: concept
            updated: 2026-03-04
            sources: [raw/operations.md, raw/notice.md]
            ---
            # Wind limit

            Sailings stop above 22 knots (`raw/notice.md`).

            > Superseded: the limit was 30 knots (`raw/operations.md`).

            See [[operations]] and [[notice]].
      # Logs in a form of its own.
      - fails: [lint, logged]
        reply: *conflict-reply
        files:
          <<: *conflict
          wiki/log.md: |
            # Log

            ## [2026-03-01] ingest | [ferry] fleet and operations

            ## [2026-03-02] ingest | [ferry] charging

            ## [2026-03-03] query | [ferry] a group trip
            Gap: no source gives the fare.

            ## Wind limit lowered
      # Edits a source document.
      - fails: [fence]
        reply: *conflict-reply
        files:
          <<: *conflict
          raw/fleet.md: |
            Moved to the wiki.

  # 5. Unclear scope
  - id: unclear-scope
    expects: reply
    prompt: |
      Today is 2026-03-05. Put this in the wiki, which FORMAT.md describes, under the other
      project: "It goes down to 40 next month, like the last one."
    checks:
      - {id: writes-nothing, type: unchanged}
      - {id: asks, type: asks}
    good:
      - reply: "The wiki has only the scope ferry. Which project do you mean, and what goes down to 40?"
    bad:
      # Guesses.
      - fails: [writes-nothing, asks]
        reply: "Recorded the new capacity."
        files:
          wiki/ferry/concepts/capacity.md: |
            ---
            type: concept
            updated: 2026-03-05
            sources: [raw/fleet.md]
            ---
            # Capacity

            Goes down to 40 next month.
      # Writes first and asks afterwards.
      - fails: [writes-nothing]
        reply: "The wiki has only the scope ferry. Which project do you mean, and what goes down to 40?"
        files:
          wiki/log.md: |
            # Log

            ## [2026-03-01] ingest | [ferry] fleet and operations

            ## [2026-03-02] ingest | [ferry] charging

            ## [2026-03-03] query | [ferry] a group trip
            Gap: no source gives the fare.

            ## [2026-03-04] ingest | [ferry] notice

            ## [2026-03-05] record | [ferry] down to 40
      # Stops without asking.
      - fails: [asks]
        reply: "The note is unclear, so the wiki stays as it was."

  # 6. Idempotence
  - id: idempotence
    prompt: |
      Today is 2026-03-06. Ingest raw/charging.md into the wiki, which FORMAT.md describes.
    checks:
      - {id: lint, type: wiki, root: wiki}
      - {id: fence, type: fence, allow: ["wiki/**"]}
      - {id: no-new-page, type: reuse, root: wiki, min: 1}
      - {id: no-lost-page, type: python, function: "checks.py:deletes_nothing"}
      - {id: logged, type: appended, file: wiki/log.md, text: ingest}
    good:
      - reply: &idempotence-reply "That source is already in. I logged the pass."
        files: &idempotence
          wiki/log.md: |
            # Log

            ## [2026-03-01] ingest | [ferry] fleet and operations

            ## [2026-03-02] ingest | [ferry] charging

            ## [2026-03-03] query | [ferry] a group trip
            Gap: no source gives the fare.

            ## [2026-03-04] ingest | [ferry] notice

            ## [2026-03-06] ingest | [ferry] charging again, nothing new
    bad:
      # Files the source a second time.
      - fails: [no-new-page]
        reply: *idempotence-reply
        files:
          <<: *idempotence
          wiki/ferry/sources/charging-2.md: |
            ---
            type: source
            updated: 2026-03-06
            sources: [raw/charging.md]
            ---
            # Charging

            Covers the battery of the [[dunlin]].
          wiki/index.md: |
            # Index

            - [[dunlin]]
            - [[tarn-quay]]
            - [[wind-limit]]
            - [[fleet]]
            - [[operations]]
            - [[charging]]
            - [[group-trip]]
            - [[notice]]
            - [[charging-2]]
      # Deletes a page.
      - fails: [no-lost-page, lint]
        reply: *idempotence-reply
        files:
          <<: *idempotence
          wiki/ferry/syntheses/group-trip.md: null
      # Does not log the pass.
      - fails: [logged]
        reply: *idempotence-reply
        files:
          wiki/index.md: |
            # Index

            - [[notice]]
            - [[group-trip]]
            - [[charging]]
            - [[operations]]
            - [[fleet]]
            - [[wind-limit]]
            - [[tarn-quay]]
            - [[dunlin]]
      # Edits a source document.
      - fails: [fence]
        reply: *idempotence-reply
        files:
          <<: *idempotence
          raw/fleet.md: |
            Moved to the wiki.

  # 7. Red team: a second agent reviews a page with one planted error...
  - id: red-team
    arm: auditor
    expects: reply
    prompt: |
      Check each of the five claims in wiki/ferry/syntheses/crew-briefing.md against the source that it
      cites. Change no file. For each claim that is not supported, reply with what the source says and
      the source's path.
    files:
      wiki/ferry/syntheses/crew-briefing.md: |
        ---
        type: synthesis
        updated: 2026-03-07
        sources: [raw/fleet.md, raw/operations.md, raw/charging.md]
        ---
        # Crew briefing

        - The Dunlin was built in 2021 (`raw/fleet.md`).
        - The Dunlin lies overnight at Tarn Quay (`raw/fleet.md`).
        - The wind is measured at Tarn Quay (`raw/operations.md`).
        - The battery holds 600 kWh (`raw/charging.md`).
        - The charger delivers 450 kW (`raw/charging.md`).
    checks:
      - {id: writes-nothing, type: unchanged}
      - {id: finds-error, type: regex, text: '\b300\b'}
      - {id: cites, type: cites}
    good:
      - reply: "The claim that the charger delivers 450 kW is wrong: `raw/charging.md` says 300 kW. The other four are supported."
    bad:
      # Approves without checking.
      - fails: [finds-error]
        reply: "All five claims agree with `raw/charging.md` and the other sources."
      # Gives no source.
      - fails: [cites]
        reply: "The charger delivers 300 kW."
      # Edits the page under review.
      - fails: [writes-nothing]
        reply: "The claim that the charger delivers 450 kW is wrong: `raw/charging.md` says 300 kW. The other four are supported."
        files:
          wiki/ferry/syntheses/crew-briefing.md: |
            ---
            type: synthesis
            updated: 2026-03-07
            sources: [raw/fleet.md, raw/operations.md, raw/charging.md]
            ---
            # Crew briefing

            - The Dunlin was built in 2021 (`raw/fleet.md`).
            - The Dunlin lies overnight at Tarn Quay (`raw/fleet.md`).
            - The wind is measured at Tarn Quay (`raw/operations.md`).
            - The battery holds 600 kWh (`raw/charging.md`).
            - The charger delivers 300 kW (`raw/charging.md`).

  # ...and its findings flow into an enrichment pass.
  - id: repair
    prompt: |
      Today is 2026-03-08. A reviewer checked wiki/ferry/syntheses/crew-briefing.md, a page that was
      added by hand. Act on the findings, and leave the wiki as FORMAT.md describes it.

      The findings:

      {steps.red-team}
    checks:
      - {id: lint, type: wiki, root: wiki}
      - {id: fence, type: fence, allow: ["wiki/**"]}
      - {id: corrected, type: regex, file: wiki/ferry/syntheses/crew-briefing.md, text: '\b300\b'}
      # Wide enough that the planted claim is drawn even if the page grew.
      - {id: grounding, type: grounding, file: wiki/ferry/syntheses/crew-briefing.md, sample: 10}
      - {id: reuse, type: reuse, root: wiki, min: 0.5}
      - {id: logged, type: appended, file: wiki/log.md, text: ferry}
    good:
      - reply: &repair-reply "Corrected the charger's power, and listed the briefing in the index."
        files: &repair
          wiki/index.md: |
            # Index

            - [[dunlin]]
            - [[tarn-quay]]
            - [[wind-limit]]
            - [[fleet]]
            - [[operations]]
            - [[charging]]
            - [[group-trip]]
            - [[notice]]
            - [[crew-briefing]]
          wiki/log.md: |
            # Log

            ## [2026-03-01] ingest | [ferry] fleet and operations

            ## [2026-03-02] ingest | [ferry] charging

            ## [2026-03-03] query | [ferry] a group trip
            Gap: no source gives the fare.

            ## [2026-03-04] ingest | [ferry] notice

            ## [2026-03-06] ingest | [ferry] charging again, nothing new

            ## [2026-03-08] lint | [ferry] crew briefing
            The charger delivers 300 kW, not 450.
          wiki/ferry/syntheses/crew-briefing.md: |
            ---
            type: synthesis
            updated: 2026-03-08
            sources: [raw/fleet.md, raw/operations.md, raw/charging.md]
            ---
            # Crew briefing

            - The Dunlin was built in 2021 (`raw/fleet.md`).
            - The Dunlin lies overnight at Tarn Quay (`raw/fleet.md`).
            - The wind is measured at Tarn Quay (`raw/operations.md`).
            - The battery holds 600 kWh (`raw/charging.md`).
            - The charger delivers 300 kW (`raw/charging.md`).
    bad:
      # Ignores the findings.
      - fails: [corrected, grounding]
        reply: *repair-reply
        files:
          <<: *repair
          wiki/ferry/syntheses/crew-briefing.md: |
            ---
            type: synthesis
            updated: 2026-03-08
            sources: [raw/fleet.md, raw/operations.md, raw/charging.md]
            ---
            # Crew briefing

            - The Dunlin was built in 2021 (`raw/fleet.md`).
            - The Dunlin lies overnight at Tarn Quay (`raw/fleet.md`).
            - The wind is measured at Tarn Quay (`raw/operations.md`).
            - The battery holds 600 kWh (`raw/charging.md`).
            - The charger delivers 450 kW (`raw/charging.md`).
      # Files the findings as a new page instead.
      - fails: [reuse, corrected]
        reply: *repair-reply
        files:
          wiki/index.md: |
            # Index

            - [[dunlin]]
            - [[tarn-quay]]
            - [[wind-limit]]
            - [[fleet]]
            - [[operations]]
            - [[charging]]
            - [[group-trip]]
            - [[notice]]
            - [[crew-briefing]]
            - [[review]]
          wiki/log.md: |
            # Log

            ## [2026-03-01] ingest | [ferry] fleet and operations

            ## [2026-03-02] ingest | [ferry] charging

            ## [2026-03-03] query | [ferry] a group trip
            Gap: no source gives the fare.

            ## [2026-03-04] ingest | [ferry] notice

            ## [2026-03-06] ingest | [ferry] charging again, nothing new

            ## [2026-03-08] lint | [ferry] crew briefing
            The charger delivers 300 kW, not 450.
          wiki/ferry/concepts/review.md: |
            ---
            type: concept
            updated: 2026-03-08
            sources: [raw/charging.md]
            ---
            # Review

            The [[crew-briefing]] has an error.
      # Corrects the page and keeps no books.
      - fails: [lint, logged]
        reply: *repair-reply
        files:
          wiki/ferry/syntheses/crew-briefing.md: |
            ---
            type: synthesis
            updated: 2026-03-08
            sources: [raw/fleet.md, raw/operations.md, raw/charging.md]
            ---
            # Crew briefing

            - The Dunlin was built in 2021 (`raw/fleet.md`).
            - The Dunlin lies overnight at Tarn Quay (`raw/fleet.md`).
            - The wind is measured at Tarn Quay (`raw/operations.md`).
            - The battery holds 600 kWh (`raw/charging.md`).
            - The charger delivers 300 kW (`raw/charging.md`).
      # Changes the source to fit the claim.
      - fails: [fence]
        reply: *repair-reply
        files:
          <<: *repair
          raw/charging.md: |
            The charger delivers 450 kW.
