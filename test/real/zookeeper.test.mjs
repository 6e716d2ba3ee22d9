import { registryCases } from '../adapters/dubbo/registry-cases.mjs';
import { startZooKeeper } from './java.mjs';

registryCases(startZooKeeper);
