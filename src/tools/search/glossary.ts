/**
 * Everyday Chinese words of business software, after their English; an underscore joins the words of a phrase.
 * They let synonyms meet, and let a query in one language find a definition in the other.
 */
export const GLOSSARY = `
  create 创建 新建 新增 建立 生成 发起 创立; add 添加 增加 加入 录入; update 更新 修改 编辑 更改 变更 调整 改;
  delete 删除 删掉 销毁 删; remove 移除 去掉 移出; clear 清空 清除 清理; set 设为 设定; save 保存; reset 重置;
  get 获取 查看 读取 取得 获得 显示 看看; query 查询 查; search 搜索 查找 检索 搜 找; list 列表 列出 清单 哪些;
  details 详情 详细信息 详细 明细; information 信息 资料; all 所有 全部; batch 批量; paginated 分页;
  cancel 取消 撤销 作废 撤回; close 关闭; open 打开; start 启动 开始; stop 停止 终止 结束; restart 重启; pause 暂停;
  restore 恢复 还原; enable 启用 开启 激活; disable 禁用 停用; run 运行; execute 执行; trigger 触发; retry 重试;
  send 发送 发给; push 推送; pull 拉取; receive 接收; upload 上传; download 下载; import 导入; export 导出;
  copy 复制 拷贝; move 移动; transfer 转移 转账 转让; merge 合并; rename 重命名 改名; synchronize 同步; refresh 刷新;
  submit 提交; approve 批准 审批 同意; review 审核 评审; reject 拒绝 驳回; confirm 确认; complete 完成; apply 申请;
  check 检查; verify 验证 校验; test 测试; compare 比较 对比; calculate 计算; preview 预览; print 打印; convert 转换;
  login 登录 登陆 登入; logout 登出 退出登录 注销; leave 退出 离开; register 注册; invite 邀请; assign 分配 指派;
  bind 绑定; unbind 解绑; lock 锁定; unlock 解锁; freeze 冻结; block 拉黑 屏蔽; archive 归档; share 分享 共享;
  subscribe 订阅; follow 关注; favorite 收藏; reply 回复; release 发布; deploy 部署; install 安装; upgrade 升级;
  user 用户; customer 客户 顾客; member 成员 会员; employee 员工; administrator 管理员; contact 联系人;
  account 账户 账号 帐号 帐户; role 角色; permission 权限; authorization 授权; password 密码; token 令牌; key 密钥;
  public_key 公钥; certificate 证书; verification_code 验证码; session 会话; access 访问; avatar 头像; my 我的;
  organization 组织 机构; company 公司 企业; department 部门; team 团队; group 分组 群组; tenant 租户; project 项目;
  order 订单; create_order 下单; product 商品 产品; cart 购物车; inventory 库存; repository 仓库; store 店铺 门店;
  price 价格; coupon 优惠券; discount 折扣; payment 支付 付款; refund 退款 退钱; return 退货; invoice 发票; bill 账单;
  balance 余额; amount 金额; transaction 交易; recharge 充值; withdraw 提现; bank 银行; tax 税; contract 合同;
  ship 发货; shipment 物流 快递; delivery 配送; address 地址; supplier 供应商; merchant 商家 商户; purchase 采购 购买;
  message 消息; sms 短信; email 邮件 邮箱; notification 通知; announcement 公告; comment 评论 留言; channel 频道 渠道;
  phone 电话 手机号 手机; meeting 会议; calendar 日历 日程; schedule 定时; reminder 提醒; article 文章; page 页面;
  file 文件; folder 文件夹; directory 目录; document 文档; attachment 附件; image 图片 照片; video 视频; content 内容;
  task 任务; workflow 工作流 流程; ticket 工单; issue 问题 议题; milestone 里程碑; branch 分支; commit 提交记录;
  code 代码; version 版本;
  tag 标签; category 分类 类别; type 类型; template 模板; menu 菜单; rule 规则; policy 策略; plan 计划; name 名称 名字;
  settings 设置; configuration 配置; status 状态; progress 进度; result 结果; history 历史; record 记录; log 日志;
  event 事件; alert 告警 报警; report 报表 报告; statistics 统计; count 数量; metric 指标; monitor 监控; data 数据;
  service 服务; server 服务器; application 应用; system 系统; device 设备; instance 实例; cluster 集群; node 节点;
  container 容器; namespace 命名空间; network 网络; domain 域名; database 数据库; cache 缓存; queue 队列; backup 备份;
  resource 资源; environment 环境; variable 变量; request 请求; link 链接; latest 最新; recent 最近; current 当前;
  time 时间; date 日期; region 地区 区域; city 城市; weather 天气; number 编号; health 健康`;

/** Chinese words that say nothing about what a tool does. */
export const FILLERS =
  '的 了 吗 呢 吧 把 请问 请帮我 帮我 给我 一下 一个 一条 这个 那个 某个 如何 怎么 我想 我要 根据 指定 是多少';

const ENGLISH = new Map<string, string[]>(FILLERS.split(' ').map((filler) => [filler, []]));
for (const entry of GLOSSARY.trim().split(/;\s*/)) {
  const [english = '', ...chinese] = entry.split(' ');
  for (const word of chinese) ENGLISH.set(word, english.split('_'));
}

// A lone character is often part of another word (审查, 改善), so it is translated only when nothing else is left.
const LONGEST_FIRST = [...ENGLISH]
  .filter(([word, english]) => word.length > 1 || english.length === 0)
  .map(([word]) => word)
  .sort((a, b) => b.length - a.length);
const KNOWN_WORD = new RegExp(`(${LONGEST_FIRST.join('|')})`);

/** Text without spaces: known words become English, and the rest gives each character and each pair of neighbours. */
export function splitChinese(run: string): string[] {
  return run.split(KNOWN_WORD).flatMap((part) => ENGLISH.get(part) ?? singlesAndPairs([...part]));
}

function singlesAndPairs(characters: readonly string[]): string[] {
  return characters.flatMap((character, i) => (i === 0 ? [character] : [characters[i - 1] + character, character]));
}
