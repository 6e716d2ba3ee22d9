import { registryCases } from '../dubbo/registry-cases.mjs';
import { startZooKeeper } from './java.mjs';

registryCases(startZooKeeper);
