# Grades SQL against a real PostgreSQL server, which lives only inside each check's sandbox.
# Needs: apt-get install postgresql
name: postgres

scaffold:
  path: scaffold
  env: {PGDATA: $WORKSPACE/database, PGHOST: $WORKSPACE, PGUSER: app, PGDATABASE: postgres}
  setup:
    - initdb --username app --auth trust --no-sync
    - printf "%s\n" "listen_addresses = ''" "fsync = off" >> "$PGDATA/postgresql.conf"
    - pg_ctl start --wait --options "-k '$PGHOST'"
    - psql --set ON_ERROR_STOP=1 --file schema.sql
    - pg_ctl stop --wait
  service: pg_ctl start --wait --options "-k '$PGHOST'"

arms:
  samples: {replay: samples.jsonl}   # model-written: one right reply and one wrong

tasks:
  - id: open-loans
    prompt: |
      PostgreSQL has the tables members(id, name) and loans(member_id, title, returned).
      Write query.sql: every member's name and number of loans not yet returned, ordered by name.
    answer_file: query.sql
    checks:
      - id: rows
        type: command
        run: psql -At --set ON_ERROR_STOP=1 --file query.sql | diff expected.txt -
        files:
          expected.txt: |
            north branch|2
            reading club|0
            school|0
    good:
      - |
        select name, count(title) filter (where not returned)
        from members left join loans on member_id = id group by id order by name;
    bad:
      - fails: [rows]   # loses the members with no open loan
        reply: |
          select name, count(*) from members join loans on member_id = id
          where not returned group by id order by name;
