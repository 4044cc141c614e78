/* The commands `pellucid` and `pellucid-opt` of a compiled install.
 *
 * Under `pellucid serve` this hands the job to a warm worker; src/pellucid/serving/worker.py describes the request.
 * Otherwise it becomes the script `pellucid-python` in its own folder, whose first line names the right Python.
 *
 * Build it with VERSION defined as a string, and for pellucid-opt with COMMAND defined as "opt".
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#define SCRIPT "pellucid-python"
#define NOT_SERVED (-1)
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

extern char **environ;

static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
static int connection = -1;
static volatile sig_atomic_t caught;

/* Hanging up interrupts the worker. We go on reading, so that it has stopped by the time that we end. */
static void hang_up(int number) {
    int error = errno;
    caught = number;
    shutdown(connection, SHUT_WR);
    errno = error;
}

static int is_for_a_worker(char **words) {
    if (!words[0] || (strcmp(words[0], "opt") && strcmp(words[0], "compile"))) return 0;
    /* A worker gets no descriptors but the standard streams, and no terminal. */
    for (; *words; words++)
        if (strstr(*words, "/dev/fd/") || strstr(*words, "/proc/") || strstr(*words, "/dev/tty")) return 0;
    for (int stream = 0; stream < 3; stream++)
        if (fcntl(stream, F_GETFD) < 0) return 0;
    return 1;
}

/* The environment can hold secrets, so it goes only to a socket of our own user. */
static int connect_to_server(void) {
    const char *path = getenv("PELLUCID_SERVER");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat status;
    if (!path || strlen(path) >= sizeof address.sun_path || lstat(path, &status) || status.st_uid != geteuid()) return 0;
    strcpy(address.sun_path, path);
    connection = socket(AF_UNIX, SOCK_STREAM, 0);
    return connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof address) == 0;
}

static long long limit_of(int kind) {
    struct rlimit limit;
    return getrlimit(kind, &limit) || limit.rlim_cur == RLIM_INFINITY ? -1 : (long long)limit.rlim_cur;
}

static char *make_request(char **words, size_t *size) {
    char *request = NULL;
    struct stat root;
    FILE *text = stat("/", &root) ? NULL : open_memstream(&request, size);
    if (!text) return NULL;
    int count = 0;
    while (words[count]) count++;
    mode_t mask = umask(0);
    umask(mask);
    fprintf(text, "%s%c%d %u %llu %llu %lld %lld %lld%c", VERSION, 0, count, (unsigned)mask,
            (unsigned long long)root.st_dev, (unsigned long long)root.st_ino, limit_of(RLIMIT_AS),
            limit_of(RLIMIT_FSIZE), limit_of(RLIMIT_CPU), 0);
    for (; *words; words++) fprintf(text, "%s%c", *words, 0);
    for (char **entry = environ; *entry; entry++) fprintf(text, "%s%c", *entry, 0);
    return fclose(text) ? NULL : request;
}

static int send_request(char **words) {
    size_t size;
    char *request = make_request(words, &size);
    int descriptors[] = {0, 1, 2, open(".", O_RDONLY | O_CLOEXEC)};
    if (!request || descriptors[3] < 0) return 0;
    uint32_t length = (uint32_t)size;
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof descriptors)];
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof descriptors), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), descriptors, sizeof descriptors);
    struct iovec parts[] = {{&length, sizeof length}, {request, size}};
    struct msghdr message = {
        .msg_iov = parts, .msg_iovlen = COUNT(parts), .msg_control = &control, .msg_controllen = sizeof control};
    signal(SIGPIPE, SIG_IGN); /* As Python would. */
    return sendmsg(connection, &message, 0) == (ssize_t)(sizeof length + size);
}

/* Gives -1 once the worker has hung up. */
static int receive_byte(void) {
    unsigned char byte;
    ssize_t count;
    while ((count = read(connection, &byte, 1)) < 0 && errno == EINTR) continue;
    return count == 1 ? byte : -1;
}

static void report_death(char **words) {
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ); /* In one piece, since other launchers may be reporting too. */
    fputs("pellucid: error: the worker died while it ran `pellucid", stderr);
    for (; *words; words++) {
        fputc(' ', stderr);
        for (unsigned char *letter = (unsigned char *)*words; *letter; letter++)
            fprintf(stderr, *letter < 32 || *letter > 126 ? "\\x%02x" : "%c", *letter);
    }
    fputs("`\n  It may have run out of memory. Run the command alone to find out.\n", stderr);
}

/* Gives the exit status, or NOT_SERVED if no worker has touched the job. */
static int ask_worker(char **words) {
    if (!is_for_a_worker(words) || !connect_to_server() || !send_request(words)) return NOT_SERVED;
    for (size_t index = 0; index < COUNT(ENDING_SIGNALS); index++)
        if (signal(ENDING_SIGNALS[index], hang_up) == SIG_IGN) signal(ENDING_SIGNALS[index], SIG_IGN);
    int is_accepted = receive_byte() >= 0;
    int status = is_accepted ? receive_byte() : NOT_SERVED;
    for (size_t index = 0; index < COUNT(ENDING_SIGNALS); index++)
        if (signal(ENDING_SIGNALS[index], SIG_DFL) == SIG_IGN) signal(ENDING_SIGNALS[index], SIG_IGN);
    if (caught) raise(caught);
    if (!is_accepted || status >= 0) return status;
    report_death(words);
    return 1;
}

static int find_script(char *path) {
    char own[PATH_MAX] = "/proc/self/exe";
#ifdef __APPLE__
    uint32_t size = sizeof own;
    if (_NSGetExecutablePath(own, &size)) return 0;
#endif
    if (!realpath(own, path)) return 0;
    strcpy(strrchr(path, '/') + 1, SCRIPT);
    return 1;
}

/* Gives the program in the script's first line, if that is just the path of a Python. */
static char *find_python(const char *script) {
    static char line[PATH_MAX];
    FILE *file = fopen(script, "r");
    if (!file) return NULL;
    int is_read = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    line[strcspn(line, "\n")] = 0;
    int is_plain = is_read && !strncmp(line, "#!/", 3) && !strchr(line, ' ');
    return is_plain && !strncmp(strrchr(line, '/'), "/python", 7) ? line + 2 : NULL;
}

int main(int count, char **arguments) {
    static char script[PATH_MAX + sizeof SCRIPT] = SCRIPT;
    char **whole = calloc((size_t)count + 5, sizeof *whole);
    if (!whole || count < 1) return 1;
    char **command = whole + 2, **next = command;
    *next++ = script;
#ifdef COMMAND
    *next++ = COMMAND;
#endif
    memcpy(next, arguments + 1, (size_t)(count - 1) * sizeof *command);

    int status = ask_worker(command + 1);
    if (status != NOT_SERVED) return status;
    if (connection >= 0) close(connection);
    if (find_script(script)) {
        /* Python's `site` module takes a tenth of a small run. The script calls it where it is needed. */
        whole[0] = find_python(script);
        whole[1] = "-S";
        if (whole[0] && command[1] && !strcmp(command[1], "opt")) execv(whole[0], whole);
        execv(script, command);
    }
    fprintf(stderr, "pellucid: error: cannot run %s: %s\n  Install pellucid again.\n", script, strerror(errno));
    return 1;
}
