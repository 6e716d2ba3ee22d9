/** Everyday words of business software, by their English. They make synonyms meet, and cross the two languages. */
const GLOSSARY = `
  create 创建 新建 新增 建立 生成; add 添加 增加 加入; update 更新 修改 编辑 更改 变更 调整; delete 删除 删掉; remove 移除 去掉;
  get 获取 查看 读取 取得; query 查询 查一下 查; search 搜索 查找 检索; list 列表 列出 清单; details 详情 详细 明细;
  order 订单; user 用户; cancel 取消 撤销 作废`;

const FILLERS = '的 了 吗 呢 吧 请 帮我 一下 一个 这个 那个 如何 怎么 我想 我要 把';

const ENGLISH = new Map<string, string[]>(FILLERS.split(' ').map((filler) => [filler, []]));
for (const entry of GLOSSARY.trim().split(/;\s*/)) {
  const [english = '', ...chinese] = entry.split(' ');
  for (const word of chinese) ENGLISH.set(word, english.split('_'));
}
const KNOWN_WORD = new RegExp(`(${[...ENGLISH.keys()].sort((a, b) => b.length - a.length).join('|')})`);

/** Text without spaces: known words become English, and the rest gives each character and each pair of neighbours. */
export function splitChinese(run: string): string[] {
  return run.split(KNOWN_WORD).flatMap((part) => ENGLISH.get(part) ?? singlesAndPairs([...part]));
}

function singlesAndPairs(characters: readonly string[]): string[] {
  return characters.flatMap((character, i) => (i === 0 ? [character] : [characters[i - 1] + character, character]));
}
