/* What `pgo` profiles SQLite on: a lending library. It shares no table or query with the driver that is timed. */
#include <stdio.h>
#include <stdlib.h>
#include "sqlite3.h"

enum { BOOKS = 6000, READERS = 1500, LOANS = 25000 };

static sqlite3 *db;
static unsigned state = 2463534242u;

static unsigned below(unsigned limit) {
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    return state % limit;
}

static const char *title(void) {
    static const char *const parts[] = {"an", "bel", "cor", "da", "en", "fi", "gol", "har", "is", "ton", " ", "ry"};
    static char text[40];
    char *end = text;
    for (int n = 2 + below(6); n; n--) end += sprintf(end, "%s", parts[below(12)]);
    return text;
}

static void check(int status) {
    if (status != SQLITE_OK && status != SQLITE_DONE) puts(sqlite3_errmsg(db)), exit(1);
}

/* Runs a statement so many times. Each `?1` is a number below `limit`, `?2` a title, and `?3` an amount. */
static void repeat(int times, unsigned limit, const char *sql) {
    sqlite3_stmt *statement;
    check(sqlite3_prepare_v2(db, sql, -1, &statement, NULL));
    for (int parameters = sqlite3_bind_parameter_count(statement), status; times; times--) {
        if (parameters > 0) sqlite3_bind_int64(statement, 1, below(limit));
        if (parameters > 1) sqlite3_bind_text(statement, 2, title(), -1, SQLITE_TRANSIENT);
        if (parameters > 2) sqlite3_bind_double(statement, 3, below(5000) / 100.);
        while ((status = sqlite3_step(statement)) == SQLITE_ROW)
            for (int column = 0; column < sqlite3_column_count(statement); column++)
                sqlite3_column_text(statement, column);
        check(status);
        sqlite3_reset(statement);
    }
    sqlite3_finalize(statement);
}

static const char *const reports[] = {
    "CREATE INDEX loans_by_day ON loans(day, fine)",
    "ANALYZE",
    "SELECT b.shelf, min(l.fine), max(l.day), total(l.fine) FROM loans l, books b WHERE b.id = l.book GROUP BY 1",
    "SELECT note, count(*) FROM loans GROUP BY note HAVING count(*) > 1 ORDER BY 2 DESC, 1",
    "SELECT DISTINCT reader, day / 30 FROM loans WHERE fine BETWEEN 5 AND 40 ORDER BY 2, 1",
    "SELECT lower(title), length(title), substr(title, 2, 4), round(cost, 1) FROM books WHERE title GLOB '*n*' OR title LIKE 'b%r%'",
    "SELECT book, row_number() OVER (PARTITION BY reader ORDER BY day), avg(fine) OVER (ORDER BY id ROWS 3 PRECEDING) FROM loans WHERE id % 2",
    "SELECT name FROM readers r WHERE NOT EXISTS (SELECT 1 FROM loans WHERE reader = r.id AND fine > 48)",
    "SELECT title FROM books WHERE id IN (SELECT book FROM loans WHERE day < 400) UNION SELECT name FROM readers",
    "SELECT strftime('%Y-%m', day * 86400, 'unixepoch'), json_array(book, note) ->> 1, format('%6d', id) FROM loans LIMIT 5000",
    "WITH RECURSIVE chain(n, total) AS (SELECT 1, 0 UNION ALL SELECT n + 1, total + n % 7 FROM chain LIMIT 8000) SELECT avg(total) FROM chain",
    "UPDATE loans SET fine = fine + 0.25, day = day + 1, note = CASE WHEN fine > 25 THEN 'late ' || note ELSE note END WHERE reader % 4 = 1",
    "INSERT INTO archive SELECT * FROM loans WHERE day < 700",
    "DELETE FROM loans WHERE day < 700",
    "PRAGMA quick_check",
};

int main(void) {
    check(sqlite3_open(":memory:", &db));
    check(sqlite3_exec(db,
        "CREATE TABLE books(id INTEGER PRIMARY KEY, shelf INT, title TEXT, cost REAL);"
        "CREATE TABLE readers(id INTEGER PRIMARY KEY, born INT, name TEXT COLLATE NOCASE);"
        "CREATE TABLE loans(id INTEGER PRIMARY KEY, book INT, reader INT, day INT, note TEXT, fine REAL);"
        "CREATE TABLE archive AS SELECT * FROM loans;"
        "CREATE INDEX books_by_title ON books(title); CREATE INDEX loans_by_reader ON loans(reader, book); BEGIN",
        NULL, NULL, NULL));
    repeat(BOOKS, 80, "INSERT INTO books(shelf, title, cost) VALUES(?1, ?2, ?3)");
    repeat(READERS, 70, "INSERT INTO readers(born, name) VALUES(1940 + ?1, ?2)");
    repeat(LOANS, 1 << 30, "INSERT INTO loans VALUES(NULL, ?1 % 5987 + 1, ?1 % 1499 + 1, ?1 % 3571, ?2, ?3)");
    repeat(1, 1, "COMMIT");
    repeat(3000, READERS, "SELECT count(*), sum(fine) FROM loans WHERE reader = ?1");
    repeat(2000, 80, "SELECT id, cost FROM books WHERE shelf <> ?1 AND title >= ?2 ORDER BY title LIMIT 3");
    for (int i = 0; i < 2000; i++) {
        char sql[200];
        const char *forms[] = {
            "SELECT title, name FROM loans LEFT JOIN books ON books.id = book, readers WHERE readers.id = reader AND loans.id = %u",
            "SELECT shelf, cost * 2 AS twice FROM books WHERE id > %u ORDER BY id LIMIT 2",
            "UPDATE books SET cost = cost + 1 WHERE id = %u",
        };
        sprintf(sql, forms[i % 3], below(BOOKS));
        repeat(1, 1, sql);
    }
    for (size_t i = 0; i < sizeof reports / sizeof *reports; i++) repeat(1, 1, reports[i]);
    return sqlite3_close(db);
}
