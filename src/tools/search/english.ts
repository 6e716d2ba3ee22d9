const words = (text: string): string[] => text.trim().split(/\s+/);

/** Words that say nothing about what a tool does. They are not indexed. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  words(`a an the of at for with as and or but if into onto about via per than then so
    is are was were be been being am do does did has have had can could should would will may might must
    i we us you your he him his she her it its they them their this that these those there here s t d ll m ve
    some any each every one ones just also please want need like let using given specific specified
    particular certain existing what which who whom whose when where why how whether something anything
    now yet still another much many`),
);

/** Words that count for little, but are all that tells `turn_on` from `turn_off`. */
export const PARTICLES: ReadonlySet<string> = new Set(
  words('on off up down in out to from by back over not no me all'),
);

/** Short forms and their words. A final `s` is understood. */
export const ABBREVIATIONS: ReadonlyMap<string, string> = new Map(
  `acct account, addr address, admin administrator, amt amount, app application, attr attribute, avg average,
  cert certificate, cfg configuration, cmd command, conf configuration, config configuration, conn connection,
  cred credential, cust customer, db database, del delete, dept department, dest destination, dev developer,
  dir directory, dm direct message, doc document, emp employee, env environment, err error, exec execute,
  grp group, img image, info information, init initialize, lang language, lib library, ls list, max maximum,
  mgmt management, mgr manager, min minimum, mr merge request, msg message, notif notification, ns namespace,
  num number, org organization, param parameter, passwd password, perm permission, pic picture, pkg package,
  pr pull request, pref preference, prev previous, promo promotion, prop property, pwd password, qry query,
  qty quantity, ref reference, repo repository, req request, rm remove, spec specification, src source,
  stat statistic, svc service, sync synchronize, sys system, tx transaction, txn transaction, upd update,
  usr user, var variable, vm virtual machine, vol volume, vuln vulnerability, 2fa two factor, mfa multi factor,
  people persons, children child, sent send, paid pay, bought buy, sold sell, made make, ran run, built build,
  wrote write, written write, found find, indices indexes`
    .split(/,\s+/)
    .map((entry) => [entry.slice(0, entry.indexOf(' ')), entry.slice(entry.indexOf(' ') + 1)]),
);

/**
 * `a b c` makes the words stand for one another. `a b > c d` lets a or b in a query find c and d, but not the reverse.
 * An underscore joins the words of a phrase.
 */
export const SYNONYMS: readonly string[] = `
  create add new insert; make open register generate submit raise define set_up spin_up > create add
  create add submit > register; delete remove > deregister unregister; stop terminate > delete deregister
  update edit modify change patch; set > update; update change > set; upgrade > update
  alter adjust amend fix correct rename replace > update edit patch
  delete remove; destroy erase drop discard trash kill get_rid tear_down take_down take_off > delete remove
  purge wipe clear prune clean_up > delete remove purge clear prune; cancel revoke kick > remove delete
  get retrieve fetch read; show view see display inspect describe look_up > get read information
  detail information > get describe inspect detail information
  search find query lookup; look_up look_for locate filter > search lookup find; query > get list; list > get describe
  send post; publish > create post; start launch begin; run trigger execute invoke; run launch > start create
  stop end terminate halt kill cancel abort; kick_off spin_up > start trigger; trigger > dispatch; shut_down > stop
  restart reboot; retry > rerun; finish complete; done > complete; exit quit > leave
  enable activate; turn_on switch_on > enable; disable deactivate; turn_off switch_off > disable
  pause suspend; resume unpause unsuspend continue; approve accept; reject decline deny refuse; approve > review
  copy clone duplicate; move transfer; download > export pull; upload > import push; export > download
  store save write > create put update; put attach assign grant give > add; verify validate check; block ban
  attach connect link associate bind; detach disconnect unlink unbind; subscribe watch follow
  unsubscribe unwatch unfollow; compare diff difference; convert turn transform > render convert
  submit > commit; ask > request; undo revert reverse restore rollback; buy purchase > order purchase; book reserve
  subscribe subscription; notify notification; pay payment; assign assignee; analyze analysis; verify verification
  member membership; deliver delivery; ship shipment shipping; register registration; contribute contributor
  someone somebody anyone everyone person > user member; who > user member; my mine myself > authenticated current me
  logged_in signed_in am_i whoami > authenticated current me; who_am_i whoami > user identity
  login log_in sign_in > login auth authenticate; log_out sign_out > logout; sign_up > register
  auth > authenticate authorize; authenticate authorize > auth; newest most_recent last > latest recent
  how_many > count; bug ticket > issue ticket; photo picture image avatar; folder directory; file document
  setting configuration preference option; status state; permission access privilege; email mail; webhook hook
  customer client; company organization; conversation channel chat; job task; statistic metric; usage > statistic
  add > invite; attach > upload attachment; new_name > rename; react reaction; used > usage
  memory cpu disk > usage statistic; alive reachable healthy > ping health; access > collaborator
  price cost; bill invoice; link url; tag label; stock inventory; employee staff; money > amount balance fund
`
  .trim()
  .split(/\s*[;\n]\s*/);
