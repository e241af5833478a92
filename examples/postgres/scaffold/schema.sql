create table members (id integer primary key, name text not null);
create table loans (
    member_id integer not null references members,
    title text not null,
    returned boolean not null
);

insert into members values (1, 'north branch'), (2, 'school'), (3, 'reading club');
insert into loans values (1, 'Atlas', false), (1, 'Almanac', false), (2, 'Primer', true);
