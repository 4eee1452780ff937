import { userInfo } from "node:os";

export interface GiteaOptions {
  /** The public address, which may have a sub-path. The forge's own port serves without it. */
  rootUrl?: string;
  /** `ALLOWED_HOST_LIST`. The forge's own default is `external`, which refuses loopback. */
  allowedHosts?: string;
  port?: number;
}

/** An offline forge with nothing that a test would have to wait for. */
export const appIni = (dir: string, url: string, { rootUrl = url, allowedHosts = "loopback" }: GiteaOptions) => `
RUN_USER = ${userInfo().username}
RUN_MODE = prod
WORK_PATH = ${dir}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true

[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${new URL(url).port}
ROOT_URL = ${rootUrl}
LOCAL_ROOT_URL = ${url}/
OFFLINE_MODE = true
DISABLE_SSH = true
SSH_USER = git

[database]
DB_TYPE = sqlite3
PATH = ${dir}/forge.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000

[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16

[oauth2]
ENABLED = false

[webhook]
ALLOWED_HOST_LIST = ${allowedHosts}

[queue]
TYPE = channel
LENGTH = 10000
BATCH_LENGTH = 1

[indexer]
ISSUE_INDEXER_TYPE = db

[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false

[cron]
ENABLED = false

[cron.update_checker]
ENABLED = false

[packages]
ENABLED = false

[git.config]
core.fsync = none
receive.autogc = false
maintenance.auto = false

[log]
MODE = console
LEVEL = Warn
`;
